// SPDX-License-Identifier: GPL-2.0
/*
 * A track for each process and thread. A span is written when it ends, since its
 * begin carries its jobs and measurements. Perfetto sorts events by time, but keeps
 * the file's order among equal times. So what happens inside a span at the very
 * time of its begin waits in that span's state, to be written after the begin.
 */
#include <stdlib.h>

#include "allocate.h"
#include "formats/perfetto/names.h"
#include "formats/perfetto/tracks.h"
#include "text.h"

static uint64_t track_of(const struct ktally_thread_info *thread)
{
	return *(const uint64_t *)thread->state;
}

/* To Perfetto, 0 is the idle task, so what is outside the recorder's namespace is a plain track. */
static void describe(struct output *output, const struct ktally_thread_info *info)
{
	Perfetto__Track outer = PERFETTO__TRACK__INIT, inner = PERFETTO__TRACK__INIT;
	Perfetto__Process process = PERFETTO__PROCESS__INIT;
	Perfetto__Thread thread = PERFETTO__THREAD__INIT;

	SET(process, pid, info->pid);
	process.process_name = text_printable(info->process_comm);
	SET(thread, pid, info->pid);
	SET(thread, tid, info->tid);
	thread.thread_name = text_printable(info->thread_comm);

	SET(outer, uuid, FIRST_PROCESS_TRACK + info->process);
	SET(inner, uuid, track_of(info));
	SET(inner, parent_uuid, outer.uuid);
	if (info->pid > 0 && info->tid > 0) {
		outer.process = &process;
		inner.thread = &thread;
	} else {
		outer.name = process.process_name;
		inner.name = thread.thread_name;
	}
	write_track(output, &outer);
	write_track(output, &inner);
	free(process.process_name);
	free(thread.thread_name);
}

void perfetto_begin_thread(void *replay, struct ktally_thread_info *thread)
{
	uint64_t *track = allocated(malloc(sizeof(*track)));

	*track = new_track();
	thread->state = track;
	describe(output_of(replay), thread);
}

/* Threads often take their names after they start. */
void perfetto_end_thread(void *replay, struct ktally_thread_info *thread)
{
	describe(output_of(replay), thread);
	free(thread->state);
}

/* Sends on events of @span's that happen at @time. */
static void pass_on(struct output *output, struct ktally_span_info *span, uint64_t time,
		    struct packets *packets)
{
	struct ktally_span_info *parent = span->parent;

	if (!parent || parent->begin != time) {
		write_packets(output, packets);
		return;
	}
	parent->state = parent->state ?: allocated(calloc(1, sizeof(*packets)));
	append_packets(parent->state, packets);
}

static void write_first_event(struct output *output, struct ktally_span_info *span,
			      Perfetto__Event__Type type)
{
	Perfetto__Event event = make_named_event(type, track_of(span->thread), span->name);
	struct packets *waiting = span->state;
	static struct packets packets;

	event.flow_ids = span->jobs;
	event.n_flow_ids = span->nr_jobs;
	if (span->tag)
		annotate_count(&event, "tag", span->tag);
	if (span->cut)
		annotate_flag(&event, "cut_short", true);
	annotate_measurements(&event, span);
	pack_event(&packets, span->begin, &event);
	if (waiting) {
		append_packets(&packets, waiting);
		free(waiting->bytes);
		free(waiting);
	}
	pass_on(output, span, span->begin, &packets);
}

void perfetto_span(void *replay, struct ktally_span_info *span)
{
	Perfetto__Event end = make_event(PERFETTO__EVENT__TYPE__END, track_of(span->thread));
	static struct packets packets;

	write_first_event(output_of(replay), span, PERFETTO__EVENT__TYPE__BEGIN);
	pack_event(&packets, span->end, &end);
	pass_on(output_of(replay), span, span->end, &packets);
}

void perfetto_instant(void *replay, struct ktally_span_info *instant)
{
	write_first_event(output_of(replay), instant, PERFETTO__EVENT__TYPE__INSTANT);
}
