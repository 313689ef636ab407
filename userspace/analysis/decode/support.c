// SPDX-License-Identifier: MIT
/* What the decoder offers to its parts and to the analyses: memory, slots, hooks and failure. */
#include <string.h>

#include <analysis/decode/decoder.h>

void ktally_decoder_fail(struct ktally_decoder *decoder, int error, const char *doing)
{
	decoder->failed_to = decoder->failed_to ?: doing;
	decoder->error = decoder->error ?: error;
}

int ktally_decoder_outcome(const struct ktally_decoder *decoder)
{
	if (!decoder->error)
		return 0;
	errno = decoder->error;
	return ktally_fail_errno(decoder->failed_to);
}

void *ktally_decoder_keep(struct ktally_decoder *decoder, size_t size)
{
	struct kept_block *block = decoder->kept;
	size_t words = (size + sizeof(*block->words) - 1) / sizeof(*block->words);

	if (!block || block->used + words > sizeof(block->words) / sizeof(*block->words)) {
		block = ktally_decoder_check(decoder, calloc(1, sizeof(*block)));
		if (!block)
			return NULL;
		block->next = decoder->kept;
		decoder->kept = block;
	}
	block->used += words;
	return &block->words[block->used - words];
}

void *ktally_decoder_add(struct ktally_decoder *decoder, struct ktally_map *map, uint64_t scope,
			 uint64_t key, size_t size)
{
	void *value = calloc(1, size);

	if (value && ktally_map_put(map, scope, key, value))
		return value;
	free(value);
	return ktally_decoder_check(decoder, NULL);
}

unsigned int ktally_decoder_slot(struct ktally_decoder *decoder, enum slot_owner owner)
{
	static const unsigned int limits[] = {
		[NAME_SLOT] = MAX_NAME_SLOTS, [THREAD_SLOT] = MAX_SLOTS, [SERIES_SLOT] = MAX_SLOTS,
		[SPAN_SLOT] = MAX_SPAN_SLOTS,
	};

	if (decoder->nr_slots[owner] < limits[owner])
		return decoder->nr_slots[owner]++;
	ktally_decoder_fail(decoder, ENOSPC, "give one decoder so many analyses of a kind");
	return 0;
}

int ktally_decoder_listen(struct ktally_decoder *decoder, const struct ktally_listener *listener,
			  void *context)
{
	hook_fn calls[NR_HOOKS];

	if (decoder->nr_listeners == MAX_LISTENERS)
		return ktally_fail(ENOSPC, "a decoder takes at most %d listeners", MAX_LISTENERS);
	decoder->nr_listeners++;
	memcpy(calls, listener, sizeof(calls));
	for (size_t i = 0; i < NR_HOOKS; i++) {
		struct listening *last = decoder->hooks[i];

		while (last->call)
			last++;
		*last = (struct listening){ calls[i], context };
	}
	return 0;
}

void *ktally_analysis_new(struct ktally_decoder *decoder, const struct ktally_listener *listener,
			  size_t size)
{
	void *analysis = ktally_decoder_keep(decoder, size);

	if (ktally_decoder_outcome(decoder) || ktally_decoder_listen(decoder, listener, analysis))
		return NULL;
	return analysis;
}
