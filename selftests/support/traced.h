/* SPDX-License-Identifier: GPL-2.0 */
/* Looks at the events and objects that a recording has kept, without the library's decoder. */
#ifndef KTALLY_SELFTESTS_TRACED_H
#define KTALLY_SELFTESTS_TRACED_H

#include <ktally/timeline.h>

#include "recording.h"

static inline void start_tracing(struct recording *recording, int fd)
{
	start(recording, fd, "none.*", HOUR, OPTIONS(.flags = KTALLY_CAPTURE_SPANS));
}

static inline const void *kept_of_type(const struct recording *recording, size_t index,
				       enum ktally_record_type type)
{
	return recording->kept[index]->type == type ? recording->kept[index] : NULL;
}

static inline size_t nr_events_in(const struct ktally_record_events *record)
{
	return (record->head.size - sizeof(*record)) / sizeof(*record->events);
}

static inline const struct ktally_record_events *first_events(const struct recording *recording)
{
	const void *record = NULL;

	for (size_t i = 0; i < recording->nr_kept && !record; i++)
		record = kept_of_type(recording, i, KTALLY_RECORD_EVENTS);
	MUST(record);
	return record;
}

static inline const struct ktally_record_events *last_events(const struct recording *recording)
{
	const void *record = NULL;

	for (size_t i = recording->nr_kept; i-- && !record;)
		record = kept_of_type(recording, i, KTALLY_RECORD_EVENTS);
	MUST(record);
	return record;
}

/* Counted across records, since a drain can end one between any two events. */
static inline const struct ktally_event *nth_event(const struct recording *recording, size_t nth)
{
	for (size_t i = 0; i < recording->nr_kept; i++) {
		const struct ktally_record_events *record =
			kept_of_type(recording, i, KTALLY_RECORD_EVENTS);
		size_t count = record ? nr_events_in(record) : 0;

		if (nth < count)
			return &record->events[nth];
		nth -= count;
	}
	errx(1, "the capture has too few events");
}

/* It must have come before the record at @before. */
static inline const struct ktally_record_object *
object_of(const struct recording *recording, size_t before, uint32_t process,
	  enum ktally_object_type type, uint64_t guid)
{
	for (size_t i = 0; i < before; i++) {
		const struct ktally_record_object *object =
			kept_of_type(recording, i, KTALLY_RECORD_OBJECT);

		if (object && object->process == process && object->type == type &&
		    object->guid == guid)
			return object;
	}
	errx(1, "object %llu of type %d is undefined", (unsigned long long)guid, type);
}

static inline void tell_event(FILE *story, const struct recording *recording, size_t index,
			      const struct ktally_event *event)
{
	const struct ktally_record_events *record = (const void *)recording->kept[index];
	const char *first = "", *second = "";
	double figure;

	if (event->type == KTALLY_EVENT_BEGIN || event->type == KTALLY_EVENT_INSTANT ||
	    event->type == KTALLY_EVENT_MEASUREMENT) {
		first = object_of(recording, index, record->process, KTALLY_OBJECT_NAME,
				  event->name)->text;
		second = first + strlen(first) + 1;
	}
	memcpy(&figure, &event->value, sizeof(figure));
	if (event->type == KTALLY_EVENT_BEGIN || event->type == KTALLY_EVENT_INSTANT)
		fprintf(story, "%u%c%s:%s ", event->depth,
			event->type == KTALLY_EVENT_BEGIN ? '(' : '!', first, second);
	else if (event->type == KTALLY_EVENT_END)
		fprintf(story, "%u) ", event->depth);
	else if (event->type == KTALLY_EVENT_MEASUREMENT)
		fprintf(story, "%s:%s=%g ", first, second, figure);
	else if (event->type == KTALLY_EVENT_TAG || event->type == KTALLY_EVENT_JOB)
		fprintf(story, event->type == KTALLY_EVENT_TAG ? "#%llu " : "job %llu ",
			event->value);
}

/* The spans as text: "0(backend:name 0) " is one at depth 0. */
static inline const char *story_of(const struct recording *recording)
{
	static char *text;
	size_t size;
	FILE *story;

	free(text);
	story = open_memstream(&text, &size);
	for (size_t i = 0; i < recording->nr_kept; i++) {
		const struct ktally_record_events *record =
			kept_of_type(recording, i, KTALLY_RECORD_EVENTS);

		for (size_t n = 0; record && n < nr_events_in(record); n++)
			tell_event(story, recording, i, &record->events[n]);
	}
	MUST(!fclose(story));
	return text;
}

struct census {
	uint64_t events;
	uint64_t of_type[KTALLY_EVENT_OPERAND + 1];
};

/* Also checks that each thread's times never fall, and are not from the future. */
static inline struct census census_of(const struct recording *recording)
{
	uint64_t last_times[256] = { 0 };
	struct census census = { 0 };

	for (size_t i = 0; i < recording->nr_kept; i++) {
		const struct ktally_record_events *record =
			kept_of_type(recording, i, KTALLY_RECORD_EVENTS);

		for (size_t n = 0; record && n < nr_events_in(record); n++) {
			const struct ktally_event *event = &record->events[n];
			uint64_t *last = &last_times[record->thread % ARRAY_SIZE(last_times)];

			census.events++;
			if (event->type <= KTALLY_EVENT_OPERAND)
				census.of_type[event->type]++;
			if (event->type > KTALLY_EVENT_TIMELINE)
				continue;
			MUST(event->value >= *last && event->value <= record->head.time);
			*last = event->value;
		}
	}
	return census;
}

#endif
