// SPDX-License-Identifier: GPL-2.0
/* A JSON object for each span, job and part of a timeline, as it goes by. */
#include "capture/formats.h"

#define OPEN_EVENT(lines, type, time) \
	line_number(line_open(lines), "\"type\":\"" type "\",\"time_ns\":", time)

static void put_thread(struct output *output, const struct ktally_thread_info *thread)
{
	line_number(output, ",\"process\":", thread->process);
	line_signed(output, ",\"pid\":", thread->pid);
	line_signed(output, ",\"tid\":", thread->tid);
}

/* A thread's names are final at its end. */
static void write_thread(void *context, struct ktally_thread_info *thread)
{
	struct lines *lines = context;

	OPEN_EVENT(lines, "thread", lines->replay->latest);
	put_thread(lines->output, thread);
	line_text(lines->output, ",\"process_comm\":", thread->process_comm);
	line_text(lines->output, ",\"thread_comm\":", thread->thread_comm);
	line_close(lines);
}

static void put_place(struct output *output, const struct ktally_span_info *span)
{
	output_puts(output, ",");
	line_name(output, span->name, ",\"backend\":");
	put_thread(output, span->thread);
	line_number(output, ",\"depth\":", span->depth);
	line_number(output, ",\"tag\":", span->tag);
	if (span->tagged && !span->tag)
		line_boolean(output, ",\"tagged\":", true);
}

static void put_attachments(struct output *output, const struct ktally_span_info *span)
{
	for (size_t i = 0; i < span->nr_measurements; i++) {
		output_puts(output, i ? ",{" : ",\"measurements\":[{");
		line_name(output, span->measurements[i].name, ",\"units\":");
		line_real(output, ",\"value\":", span->measurements[i].value);
		output_puts(output, i + 1 < span->nr_measurements ? "}" : "}]");
	}
	for (size_t i = 0; i < span->nr_jobs; i++)
		line_id(output, i ? "," : ",\"jobs\":[", span->jobs[i]);
	if (span->nr_jobs)
		output_puts(output, "]");
}

/* What has no known end has no duration. */
static void put_duration(struct output *output, uint64_t ns, bool cut)
{
	line_number_or_null(output, ",\"duration_ns\":", !cut, ns);
	if (cut)
		line_number(output, ",\"open_ns\":", ns);
}

static void write_span(void *context, struct ktally_span_info *span)
{
	struct lines *lines = context;
	struct output *output = lines->output;
	uint64_t ns = span->end - span->begin;

	OPEN_EVENT(lines, "span", span->begin);
	put_place(output, span);
	put_duration(output, ns, span->cut);
	line_number_or_null(output, ",\"self_ns\":", !span->cut, ns - span->children_ns);
	line_boolean(output, ",\"cut\":", span->cut);
	if (span->async)
		line_boolean(output, ",\"async\":", true);
	put_attachments(output, span);
	line_close(lines);
}

static void write_instant(void *context, struct ktally_span_info *instant)
{
	struct lines *lines = context;

	OPEN_EVENT(lines, "instant", instant->begin);
	put_place(lines->output, instant);
	line_close(lines);
}

static void put_job(struct output *output, const struct ktally_job_info *job)
{
	output_puts(output, ",");
	line_name(output, job->name, ",\"backend\":");
	line_id(output, ",\"id\":", job->id);
	line_number(output, ",\"core\":", job->core);
	line_signed(output, ",\"pid\":", job->pid);
	line_signed(output, ",\"tid\":", job->tid);
	line_text(output, ",\"comm\":", job->comm);
	put_duration(output, job->end - job->begin, job->cut);
	line_boolean(output, ",\"cut\":", job->cut);
}

static void write_job(void *context, const struct ktally_job_info *job)
{
	struct lines *lines = context;
	struct output *output = lines->output;
	const char *lead = "";

	OPEN_EVENT(lines, "job", job->begin);
	put_job(output, job);
	line_number(output, ",\"wait_ns\":", job->begin - job->queued);
	line_boolean(output, ",\"cancelled\":", !job->ran);
	output_puts(output, ",\"counts\":{");
	for (size_t i = 0; i < job->nr_counts; i++) {
		const struct ktally_value *count = &job->counts[i];
		const struct series *series = series_of_id(&lines->replay->series, count->id);

		if (!series)
			continue;
		line_text(output, lead, series->entry.info.key);
		if (count->flags & KTALLY_VALUE_STALE)
			output_puts(output, ":null");
		else
			line_signed(output, ":", count->value);
		lead = ",";
	}
	output_puts(output, "}");
	line_close(lines);
}

static void write_driver_span(void *context, const struct ktally_job_info *span)
{
	struct lines *lines = context;

	OPEN_EVENT(lines, "driver_span", span->begin);
	put_job(lines->output, span);
	line_close(lines);
}

static void write_object(void *context, const struct ktally_object_info *object)
{
	static const char *const types[] = {
		[KTALLY_OBJECT_LABEL] = "label",
		[KTALLY_OBJECT_ENTITY] = "entity",
		[KTALLY_OBJECT_EVENT_CLASS] = "event_class",
		[KTALLY_OBJECT_RELATIONSHIP] = "relationship",
	}, *const kinds[] = {
		[KTALLY_RETENTION_LINK] = "retention",
		[KTALLY_EXECUTION_LINK] = "execution",
		[KTALLY_DATA_LINK] = "data",
		[KTALLY_LABEL_LINK] = "label",
	};
	struct output *output = line_open(context);

	line_text(output, "\"type\":", types[object->type]);
	line_number(output, ",\"time_ns\":", object->time);
	line_number(output, ",\"process\":", object->process);
	line_id(output, ",\"guid\":", object->guid);
	if (object->type == KTALLY_OBJECT_LABEL) {
		line_text(output, ",\"text\":", object->text);
	} else if (object->type == KTALLY_OBJECT_EVENT_CLASS) {
		line_id(output, ",\"label\":", object->attribute);
	} else if (object->type == KTALLY_OBJECT_RELATIONSHIP) {
		line_text(output, ",\"kind\":", kinds[object->kind]);
		line_id(output, ",\"from\":", object->from);
		line_id(output, ",\"to\":", object->to);
		line_id(output, ",\"attribute\":", object->attribute);
	}
	line_close(context);
}

static void write_timeline_event(void *context, const struct ktally_event_info *event)
{
	struct lines *lines = context;

	OPEN_EVENT(lines, "timeline_event", event->time);
	put_thread(lines->output, event->thread);
	line_id(lines->output, ",\"guid\":", event->guid);
	line_id(lines->output, ",\"entity\":", event->entity);
	line_id(lines->output, ",\"class\":", event->event_class);
	line_close(lines);
}

void write_trace_json(struct lines *lines)
{
	static const struct ktally_listener listener = {
		.thread_end = write_thread, .span_end = write_span, .instant = write_instant,
		.job = write_job, .driver_span = write_driver_span, .object = write_object,
		.timeline_event = write_timeline_event,
	};

	must(ktally_decoder_listen(lines->replay->decoder, &listener, lines));
}
