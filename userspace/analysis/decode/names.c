// SPDX-License-Identifier: MIT
/* One copy of each name, however many processes use it. */
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include <lib/core/hash.h>
#include <analysis/decode/decoder.h>

int ktally_names_compare(const void *a, const void *b)
{
	const struct ktally_name_info *left = a, *right = b;

	return strcmp(left->name, right->name) ?: strcmp(left->backend, right->backend) ?:
	       left->of_job - right->of_job;
}

struct ktally_name_info *ktally_names_intern(struct ktally_decoder *decoder, const char *backend,
					     size_t backend_size, const char *name,
					     size_t name_size, bool of_job)
{
	char text[2 * 3 * KTALLY_NAME_SIZE];
	char *second = ktally_copy_field(text, backend,
					 earlier(backend_size, KTALLY_NAME_SIZE - 1)) + 1;
	char *end = ktally_copy_field(second, name, earlier(name_size, KTALLY_NAME_SIZE - 1)) + 1;
	struct ktally_name_info info = { text, second, decoder->nr_names, of_job, NULL };
	void **tree = &decoder->names_by_text[ktally_hash(text, end - text) % NAME_TREES];
	struct ktally_name_info **known = tfind(&info, tree, ktally_names_compare);
	struct decoded_name *copy;

	if (known)
		return *known;
	copy = calloc(1, sizeof(*copy) + (end - text));
	if (copy) {
		copy->info = info;
		copy->info.backend = memcpy(copy->text, text, end - text);
		copy->info.name = copy->text + (second - text);
		if (tsearch(copy, tree, ktally_names_compare)) {
			decoder->nr_names++;
			return &copy->info;
		}
	}
	free(copy);
	return ktally_decoder_check(decoder, NULL);
}

void ktally_names_take(struct ktally_decoder *decoder, const struct ktally_record_object *record)
{
	size_t size = record->head.size - sizeof(*record);
	size_t first = earlier(strnlen(record->text, size) + 1, size);
	struct ktally_name_info *name = ktally_names_intern(decoder, record->text, first,
							    record->text + first, size - first,
							    false);
	struct decoded_process *process = ktally_process_of(decoder, record->process);

	if (name && process)
		ktally_process_define(decoder, process, record->guid, name);
}

void ktally_names_free(struct ktally_decoder *decoder)
{
	for (size_t i = 0; i < NAME_TREES; i++)
		tdestroy(decoder->names_by_text[i], free);
}
