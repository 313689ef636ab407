// SPDX-License-Identifier: MIT
/* Following each thread's events, to give spans that nest. */
#include <stdlib.h>
#include <string.h>

#include "decoder.h"

/* What is kept for this many names no longer fits a core's own cache. */
#define MANY_NAMES 2048

static struct ktally_name_info *name_of(const struct ktally_decoder *decoder,
					const struct decoded_thread *thread,
					const struct ktally_event *event)
{
	return ktally_process_name(decoder, thread->process, event->name) ?: decoder->unnamed;
}

static void close_span(struct ktally_decoder *decoder, struct decoded_thread *thread, bool cut)
{
	struct ktally_span_info *span = &thread->open->info;

	span->end = thread->time;
	span->cut = cut;
	if (span->parent && !cut)
		span->parent->children_ns += span->end - span->begin;
	NOTIFY(decoder, span_end, span);
	thread->open = decoded(span->parent);
}

static void cut_from(struct ktally_decoder *decoder, struct decoded_thread *thread,
		     unsigned int depth)
{
	while (thread->open && thread->open->stated_depth >= depth)
		close_span(decoder, thread, true);
}

static struct decoded_span *place_span(struct ktally_decoder *decoder,
				       struct decoded_thread *thread,
				       const struct ktally_event *event)
{
	struct decoded_span *parent = thread->open;
	struct decoded_span **place = parent ? &parent->inner : &thread->outermost;
	struct decoded_span *span = *place;

	if (!span) {
		span = ktally_decoder_check(decoder, calloc(1, sizeof(*span)));
		if (!span)
			return NULL;
		span->info.thread = &thread->info;
		span->info.parent = (struct ktally_span_info *)parent;
		span->info.depth = parent ? parent->info.depth + 1 : 0;
		*place = span;
	}
	span->stated_depth = event->depth;
	span->info.name = name_of(decoder, thread, event);
	span->info.begin = thread->time;
	span->info.end = thread->time;
	span->info.children_ns = 0;
	span->info.tag = thread->tag;
	span->info.tagged = thread->tag;
	span->info.cut = false;
	span->info.nr_measurements = 0;
	span->info.nr_jobs = 0;
	span->info.state = NULL;
	return span;
}

static void take_begin(struct ktally_decoder *decoder, struct decoded_thread *thread,
		       const struct ktally_event *event)
{
	struct decoded_span *span;

	cut_from(decoder, thread, event->depth);
	span = place_span(decoder, thread, event);
	if (!span)
		return;
	thread->open = span;
	NOTIFY(decoder, span_begin, &span->info);
}

static void take_end(struct ktally_decoder *decoder, struct decoded_thread *thread,
		     const struct ktally_event *event)
{
	cut_from(decoder, thread, event->depth + 1);
	if (thread->open && thread->open->stated_depth == event->depth)
		close_span(decoder, thread, false);
}

static void take_instant(struct ktally_decoder *decoder, struct decoded_thread *thread,
			 const struct ktally_event *event)
{
	struct decoded_span *instant = place_span(decoder, thread, event);

	if (instant)
		NOTIFY(decoder, instant, &instant->info);
}

/* The span that @event is for, unless that one's begin is missing. */
static struct ktally_span_info *owner_of(struct decoded_thread *thread,
					 const struct ktally_event *event)
{
	struct decoded_span *span = thread->open;

	return span && span->stated_depth + 1 >= event->depth ? &span->info : NULL;
}

static void take_measurement(struct ktally_decoder *decoder, struct decoded_thread *thread,
			     const struct ktally_event *event)
{
	struct ktally_measurement *all, measurement = { .name = name_of(decoder, thread, event) };
	struct ktally_span_info *span = owner_of(thread, event);

	if (!span)
		return;
	memcpy(&measurement.value, &event->value, sizeof(measurement.value));
	NOTIFY(decoder, measurement, span, &measurement);
	if (span->nr_measurements == KTALLY_MAX_ATTACHED)
		return;
	all = ktally_decoder_grow(decoder, span->measurements, span->nr_measurements, sizeof(*all));
	if (!all)
		return;
	span->measurements = all;
	all[span->nr_measurements++] = measurement;
}

static void take_job_link(struct ktally_decoder *decoder, struct decoded_thread *thread,
			  const struct ktally_event *event)
{
	struct ktally_span_info *span = owner_of(thread, event);
	uint64_t *all;

	if (!span || span->nr_jobs == KTALLY_MAX_ATTACHED)
		return;
	all = ktally_decoder_grow(decoder, span->jobs, span->nr_jobs, sizeof(*all));
	if (!all)
		return;
	span->jobs = all;
	all[span->nr_jobs++] = event->value;
}

static struct ktally_object_info passing_object(struct decoded_thread *thread,
						enum ktally_object_type type, uint64_t guid)
{
	return (struct ktally_object_info){
		.thread = &thread->info, .time = thread->time, .process = thread->info.process,
		.type = type, .guid = guid, .text = "",
	};
}

static void take_entity(struct ktally_decoder *decoder, struct decoded_thread *thread,
			const struct ktally_event *event)
{
	struct ktally_object_info entity = passing_object(thread, KTALLY_OBJECT_ENTITY,
							  event->value);

	NOTIFY(decoder, object, &entity);
}

/* A record can end between an event and its operands, so they are gathered in the thread. */
static void take_operand(struct ktally_decoder *decoder, struct decoded_thread *thread,
			 const struct ktally_event *event)
{
	const struct ktally_event *awaiting = &thread->awaiting;
	uint64_t *operands = thread->operands;

	if (!awaiting->type)
		return;
	operands[thread->nr_operands++] = event->value;
	if (thread->nr_operands < MAX_OPERANDS)
		return;
	if (awaiting->type == KTALLY_EVENT_TIMELINE) {
		const struct ktally_event_info happening = {
			&thread->info, thread->time, operands[0], operands[1], operands[2]
		};

		NOTIFY(decoder, timeline_event, &happening);
	} else if (awaiting->name <= KTALLY_LABEL_LINK) {
		struct ktally_object_info link = passing_object(thread, KTALLY_OBJECT_RELATIONSHIP,
								awaiting->value);

		link.kind = awaiting->name;
		link.from = operands[0];
		link.to = operands[1];
		link.attribute = operands[2];
		NOTIFY(decoder, object, &link);
	}
	thread->awaiting.type = 0;
}

static void take_event(struct ktally_decoder *decoder, struct decoded_thread *thread,
		       const struct ktally_event *event)
{
	if (event->type >= KTALLY_EVENT_BEGIN && event->type <= KTALLY_EVENT_TIMELINE)
		thread->time = later(thread->time, event->value);
	if (event->type != KTALLY_EVENT_OPERAND)
		thread->awaiting.type = 0;

	switch (event->type) {
	case KTALLY_EVENT_BEGIN:
		take_begin(decoder, thread, event);
		break;
	case KTALLY_EVENT_END:
		take_end(decoder, thread, event);
		break;
	case KTALLY_EVENT_INSTANT:
		take_instant(decoder, thread, event);
		break;
	case KTALLY_EVENT_TAG:
		thread->tag = event->value;
		break;
	case KTALLY_EVENT_MEASUREMENT:
		take_measurement(decoder, thread, event);
		break;
	case KTALLY_EVENT_JOB:
		take_job_link(decoder, thread, event);
		break;
	case KTALLY_EVENT_ENTITY:
		take_entity(decoder, thread, event);
		break;
	case KTALLY_EVENT_TIMELINE:
	case KTALLY_EVENT_RELATIONSHIP:
		thread->awaiting = *event;
		thread->nr_operands = 0;
		break;
	case KTALLY_EVENT_OPERAND:
		take_operand(decoder, thread, event);
		break;
	}
}

static struct decoded_thread *add_thread(struct ktally_decoder *decoder,
					 const struct ktally_record_events *record)
{
	struct decoded_process *process = ktally_process_of(decoder, record->process);
	struct decoded_thread *thread;

	if (!process)
		return NULL;
	thread = ktally_decoder_add(decoder, &decoder->threads, record->process, record->thread,
				    sizeof(*thread));
	if (!thread)
		return NULL;
	thread->process = process;
	thread->info.process = record->process;
	thread->info.thread = record->thread;
	thread->info.pid = record->pid;
	thread->info.tid = record->tid;
	ktally_queue_append(&decoder->live_threads, &thread->link, thread);
	return thread;
}

static struct decoded_thread *thread_of(struct ktally_decoder *decoder,
					const struct ktally_record_events *record)
{
	struct decoded_thread *known = ktally_map_get(&decoder->threads, record->process,
						      record->thread);
	struct decoded_thread *thread = known ?: add_thread(decoder, record);

	if (!thread)
		return NULL;
	ktally_copy_field(thread->info.process_comm, record->process_comm, KTALLY_COMM_SIZE);
	ktally_copy_field(thread->info.thread_comm, record->thread_comm, KTALLY_COMM_SIZE);
	if (!known)
		NOTIFY(decoder, thread_begin, &thread->info);
	return thread;
}

static void end_thread(struct ktally_decoder *decoder, struct decoded_thread *thread, uint64_t time)
{
	thread->time = later(thread->time, time);
	cut_from(decoder, thread, 0);
	NOTIFY(decoder, thread_end, &thread->info);
	while (thread->outermost) {
		struct decoded_span *span = thread->outermost;

		thread->outermost = span->inner;
		free(span->info.measurements);
		free(span->info.jobs);
		ktally_map_free_all(&span->armnn_repeats);
		free(span);
	}
	ktally_queue_remove(&decoder->live_threads, &thread->link);
	ktally_map_remove(&decoder->threads, thread->info.process, thread->info.thread);
	ktally_map_free_all(&thread->armnn_repeats);
	free(thread);
}

/* One span's cache misses wait for each other; those of a whole record can overlap. */
static void prefetch_names(const struct ktally_decoder *decoder,
			   const struct decoded_thread *thread, const struct ktally_event *events,
			   size_t count)
{
	const struct decoded_name *names[KTALLY_MAX_RECORD_SIZE / sizeof(*events)];
	size_t nr_names = 0;

	for (size_t i = 0; i < earlier(count, sizeof(names) / sizeof(*names)); i++) {
		names[nr_names] = (const void *)name_of(decoder, thread, &events[i]);
		__builtin_prefetch(&names[nr_names]->tally);
		nr_names += events[i].type == KTALLY_EVENT_BEGIN;
	}
	for (size_t i = 0; i < nr_names; i++) {
		const char *kept = (void *)names[i]->tally ?: names[i]->info.state;

		if (kept) {
			__builtin_prefetch(kept);
			__builtin_prefetch(kept + 64);
		}
	}
}

void ktally_events_take(struct ktally_decoder *decoder, const struct ktally_record_events *record)
{
	size_t count = (record->head.size - sizeof(*record)) / sizeof(*record->events);
	struct decoded_thread *thread = thread_of(decoder, record);

	if (!thread)
		return;
	/* After a gap, an end at the right depth could be another span's. */
	if (record->position != thread->position) {
		cut_from(decoder, thread, 0);
		thread->awaiting.type = 0;
	}
	thread->position = record->position + count;
	thread->tag = record->tag;
	if (decoder->nr_names > MANY_NAMES)
		prefetch_names(decoder, thread, record->events, count);
	for (size_t i = 0; i < count && !decoder->error; i++)
		take_event(decoder, thread, &record->events[i]);
	decoder->latest = later(decoder->latest, thread->time);
	if (record->head.flags & KTALLY_EVENTS_LAST)
		end_thread(decoder, thread, record->head.time);
}

void ktally_events_finish(struct ktally_decoder *decoder)
{
	struct decoded_thread *thread, *next;

	for (thread = ktally_queue_first(&decoder->live_threads); thread; thread = next) {
		next = ktally_queue_next(&thread->link);
		end_thread(decoder, thread, decoder->latest);
	}
}
