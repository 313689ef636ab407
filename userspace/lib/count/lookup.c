// SPDX-License-Identifier: MIT
/* Finding a definition in the directory. */
#include <stdlib.h>

#include <common/definition.h>
#include <lib/core/core.h>

int ktally_entry_decode(const struct ktally_record *record, struct ktally_entry *entry)
{
	const struct ktally_record_counter *counter = (const void *)record;
	const char *end = (const char *)record + record->size, *text;

	if (record->type != KTALLY_RECORD_COUNTER || record->size < sizeof(*counter) ||
	    counter->text_offset < sizeof(*counter) || counter->text_offset > record->size ||
	    counter->core >= counter->cores || counter->cores > KTALLY_MAX_CORES ||
	    !counter->denominator || counter->kind > KTALLY_GAUGE ||
	    counter->interpolation > KTALLY_STEP)
		return ktally_fail(EBADMSG, "a counter's record is damaged");

	*entry = (struct ktally_entry){
		.info.kind = counter->kind,
		.info.interpolation = counter->interpolation,
		.info.multiplier = { counter->numerator, counter->denominator },
		.info.cores = counter->cores,
		.id = counter->id,
		.core = counter->core,
		.flags = record->flags,
		.time = record->time,
		.value = counter->value,
	};
	text = (const char *)record + counter->text_offset;
	for (size_t i = 0; i < KTALLY_NR_TEXT_FIELDS; i++) {
		ktally_text_set(&entry->info, i, text);
		text = memchr(text, '\0', MIN((size_t)(end - text), ktally_text_fields[i].size));
		if (!text)
			return ktally_fail(EBADMSG, "a counter's record lacks its %s",
					   ktally_text_fields[i].name);
		text++;
	}
	return 0;
}

static struct ktally_entry *lookup(int fd, struct ktally_lookup *request)
{
	struct {
		struct ktally_entry entry;
		union {
			struct ktally_record head;
			char bytes[KTALLY_MAX_RECORD_SIZE];
		} record;
	} *found = ktally_allocate(1, sizeof(*found));

	if (!found)
		return NULL;
	request->record = (uintptr_t)&found->record;
	if (!ktally_request(fd, KTALLY_IOC_LOOKUP, &request->req, sizeof(*request)) &&
	    !ktally_entry_decode(&found->record.head, &found->entry))
		return &found->entry;
	free(found);
	return NULL;
}

struct ktally_entry *ktally_lookup(int fd, const char *key)
{
	return lookup(fd, &(struct ktally_lookup){ .key = (uintptr_t)(key ? key : "") });
}

struct ktally_entry *ktally_lookup_id(int fd, uint32_t id)
{
	return lookup(fd, &(struct ktally_lookup){ .id = id });
}
