// SPDX-License-Identifier: GPL-2.0
/*
 * Streamline knows only Arm NN's shapes. So a process becomes a network, each name
 * in it a layer with one workload, an outermost span an inference, and every span
 * an execution in that inference.
 */
#include <search.h>
#include <stdlib.h>

#include <ktally/decoder.h>
#include <ktally/timeline.h>

#include "armnn/protocol/declaration.h"
#include "armnn/protocol/sanitize.h"
#include "armnn/streamline/live_capture.h"
#include "armnn/streamline/timeline_sender.h"
#include "util/allocate.h"
#include "util/clock.h"
#include "util/message.h"
#include "util/order.h"

#define STATIC_ID_BIT	(1ULL << 63)
/* Each process numbers its own objects, so they move above our own, and apart. */
#define PROCESS_SHIFT	40
/* With the longest message, a packet then stays within Arm NN's 4096 bytes. */
#define PACKET_FULL	2048

/* The workload for a name in a process, or with no name, the process's network. */
struct part {
	int32_t pid;
	const struct ktally_name_info *name;
	uint64_t guid;
};

struct execution {
	uint64_t guid;
	uint64_t inference;
	bool is_outermost;
	int32_t tid;
};

struct narrator {
	struct feed feed;
	struct uplink *uplink;
	struct ktally_decoder *decoder;
	struct buffer messages;
	uint64_t labels[NR_WORDS];
	uint64_t start_class, end_class;
	void *parts;
};

/* They go on rising when the timeline is switched off and on, as gatord keeps the old ones. */
static uint64_t new_guid(void)
{
	return ktally_timeline_id();
}

static void send_messages(struct narrator *narrator)
{
	struct buffer *out = &narrator->uplink->out;
	size_t body;

	if (!narrator->messages.size)
		return;
	body = packet_begin(out, PACKET_TIMELINE);
	put_bytes(out, narrator->messages.data, narrator->messages.size);
	packet_end(out, body);
	narrator->messages.size = 0;
	uplink_flush_if_full(narrator->uplink);
}

static uint64_t tell(struct narrator *narrator, struct declaration declaration)
{
	put_declaration(&narrator->messages, &declaration);
	if (narrator->messages.size >= PACKET_FULL)
		send_messages(narrator);
	return declaration.guid;
}

static uint64_t tell_label_as(struct narrator *narrator, uint64_t guid, const char *text)
{
	char *ascii = fit_ascii(text);

	tell(narrator, (struct declaration){ .type = DECLARE_LABEL, .guid = guid, .text = ascii });
	free(ascii);
	return guid;
}

static uint64_t tell_label(struct narrator *narrator, const char *text)
{
	return tell_label_as(narrator, ktally_timeline_static_id(text), text);
}

static uint64_t tell_class(struct narrator *narrator, const char *text, enum word name)
{
	return tell(narrator, (struct declaration){
		.type = DECLARE_EVENT_CLASS, .guid = ktally_timeline_static_id(text),
		.attribute = narrator->labels[name],
	});
}

static void relate(struct narrator *narrator, enum ktally_relationship_kind kind, uint64_t head,
		   uint64_t tail, uint64_t attribute)
{
	tell(narrator, (struct declaration){
		.type = DECLARE_RELATIONSHIP, .kind = kind, .guid = new_guid(),
		.head = head, .tail = tail, .attribute = attribute,
	});
}

static void retain(struct narrator *narrator, uint64_t head, uint64_t tail, enum word role)
{
	relate(narrator, KTALLY_RETENTION_LINK, head, tail, narrator->labels[role]);
}

static void attach(struct narrator *narrator, uint64_t entity, const char *text, enum word role)
{
	relate(narrator, KTALLY_LABEL_LINK, entity, tell_label(narrator, text),
	       narrator->labels[role]);
}

static uint64_t tell_entity(struct narrator *narrator, enum word type)
{
	uint64_t guid = new_guid();

	tell(narrator, (struct declaration){ .type = DECLARE_ENTITY, .guid = guid });
	relate(narrator, KTALLY_LABEL_LINK, guid, narrator->labels[type],
	       narrator->labels[WORD_TYPE]);
	return guid;
}

static void tell_event(struct narrator *narrator, uint64_t entity, uint64_t event_class,
		       uint64_t time, int32_t tid)
{
	uint64_t event = tell(narrator, (struct declaration){
		.type = DECLARE_EVENT, .guid = new_guid(), .time = time + narrator->uplink->lead,
		.tid = tid,
	});

	relate(narrator, KTALLY_EXECUTION_LINK, entity, event, event_class);
}

static int compare_parts(const void *left, const void *right)
{
	const struct part *a = left, *b = right;

	return order_of(a->pid, b->pid) ?: order_of((uintptr_t)a->name, (uintptr_t)b->name);
}

/* Its guid is 0 if it is new. */
static struct part *part_for(struct narrator *narrator, int32_t pid,
			     const struct ktally_name_info *name)
{
	struct part wanted = { pid, name, 0 }, *part;
	struct part **known = tfind(&wanted, &narrator->parts, compare_parts);

	if (known)
		return *known;
	part = allocated(malloc(sizeof(*part)));
	*part = wanted;
	allocated(tsearch(part, &narrator->parts, compare_parts));
	return part;
}

static uint64_t network_for(struct narrator *narrator, int32_t pid, uint64_t time)
{
	struct part *network = part_for(narrator, pid, NULL);
	char *text;

	if (network->guid)
		return network->guid;
	network->guid = tell_entity(narrator, WORD_NETWORK);
	tell_event(narrator, network->guid, narrator->start_class, time, pid);
	text = format_text("%d", pid);
	attach(narrator, network->guid, text, WORD_PROCESS);
	free(text);
	return network->guid;
}

static uint64_t workload_for(struct narrator *narrator, uint64_t network, int32_t pid,
			     const struct ktally_name_info *name)
{
	struct part *workload = part_for(narrator, pid, name);
	uint64_t layer;

	if (workload->guid)
		return workload->guid;
	layer = tell_entity(narrator, WORD_LAYER);
	attach(narrator, layer, name->name, WORD_NAME);
	retain(narrator, network, layer, WORD_CHILD);
	workload->guid = tell_entity(narrator, WORD_WORKLOAD);
	attach(narrator, workload->guid, name->backend, WORD_BACKEND);
	retain(narrator, layer, workload->guid, WORD_CHILD);
	return workload->guid;
}

/* @execution comes with its thread, and with its inference unless it is the outermost. */
static void begin(struct narrator *narrator, struct execution *execution, int32_t pid,
		  const struct ktally_name_info *name, uint64_t time)
{
	uint64_t network = network_for(narrator, pid, time);
	uint64_t workload = workload_for(narrator, network, pid, name);

	execution->is_outermost = !execution->inference;
	if (execution->is_outermost) {
		execution->inference = tell_entity(narrator, WORD_INFERENCE);
		retain(narrator, network, execution->inference, WORD_EXECUTION_OF);
		tell_event(narrator, execution->inference, narrator->start_class, time,
			   execution->tid);
	}
	execution->guid = tell_entity(narrator, WORD_EXECUTION);
	retain(narrator, execution->inference, execution->guid, WORD_CHILD);
	retain(narrator, workload, execution->guid, WORD_EXECUTION_OF);
	tell_event(narrator, execution->guid, narrator->start_class, time, execution->tid);
}

static void end(struct narrator *narrator, const struct execution *execution, uint64_t time)
{
	tell_event(narrator, execution->guid, narrator->end_class, time, execution->tid);
	if (execution->is_outermost)
		tell_event(narrator, execution->inference, narrator->end_class, time,
			   execution->tid);
}

static void on_span_begin(void *narrator, struct ktally_span_info *span)
{
	struct execution *execution = allocated(calloc(1, sizeof(*execution)));

	execution->tid = span->thread->tid;
	if (span->parent)
		execution->inference = ((const struct execution *)span->parent->state)->inference;
	begin(narrator, execution, span->thread->pid, span->name, span->begin);
	span->state = execution;
}

static void on_span_end(void *narrator, struct ktally_span_info *span)
{
	end(narrator, span->state, span->end);
	free(span->state);
}

static void on_instant(void *narrator, struct ktally_span_info *instant)
{
	on_span_begin(narrator, instant);
	on_span_end(narrator, instant);
}

static void on_job(void *narrator, const struct ktally_job_info *job)
{
	struct execution execution = { .tid = job->tid };

	begin(narrator, &execution, job->pid, job->name, job->begin);
	end(narrator, &execution, job->end);
}

static uint64_t guid_in(uint32_t process, uint64_t guid)
{
	if (guid & STATIC_ID_BIT)
		return guid;
	return (guid ^ (process + 1ULL) << PROCESS_SHIFT) & ~STATIC_ID_BIT;
}

static void on_object(void *narrator, const struct ktally_object_info *object)
{
	static const enum declaration_type types[] = {
		[KTALLY_OBJECT_ENTITY] = DECLARE_ENTITY,
		[KTALLY_OBJECT_EVENT_CLASS] = DECLARE_EVENT_CLASS,
		[KTALLY_OBJECT_RELATIONSHIP] = DECLARE_RELATIONSHIP,
	};
	uint32_t process = object->process;

	if (object->type == KTALLY_OBJECT_LABEL) {
		tell_label_as(narrator, guid_in(process, object->guid), object->text);
		return;
	}
	tell(narrator, (struct declaration){
		.type = types[object->type],
		.kind = object->kind,
		.guid = guid_in(process, object->guid),
		.head = guid_in(process, object->from),
		.tail = guid_in(process, object->to),
		.attribute = object->attribute ? guid_in(process, object->attribute) : 0,
	});
}

static void on_timeline_event(void *narrator, const struct ktally_event_info *event)
{
	uint32_t process = event->thread->process;

	tell_event(narrator, guid_in(process, event->entity), guid_in(process, event->event_class),
		   event->time, event->thread->tid);
}

static void take_record(struct feed *feed, const struct ktally_record *record)
{
	must(ktally_decoder_take(((struct narrator *)feed)->decoder, record));
}

static void tell_well_known(struct narrator *narrator)
{
	put_timeline_directory(&narrator->uplink->out);
	for (int word = WORD_OTHER + 1; word < NR_WORDS; word++)
		narrator->labels[word] = tell_label(narrator, words[word]);
	narrator->start_class = tell_class(narrator, "ARMNN_PROFILING_SOL", WORD_START);
	narrator->end_class = tell_class(narrator, "ARMNN_PROFILING_EOL", WORD_END);
}

struct narrator *narrator_start(struct uplink *uplink, int device)
{
	static const struct ktally_listener listener = {
		.span_begin = on_span_begin,
		.span_end = on_span_end,
		.instant = on_instant,
		.job = on_job,
		.driver_span = on_job,
		.object = on_object,
		.timeline_event = on_timeline_event,
	};
	struct narrator *narrator = allocated(calloc(1, sizeof(*narrator)));
	struct ktally_selection no_counters = { .period_ns = NS_PER_SECOND };

	narrator->feed.take = take_record;
	if (!feed_select(&narrator->feed, device, KTALLY_CAPTURE_SPANS, &no_counters)) {
		free(narrator);
		return NULL;
	}
	narrator->uplink = uplink;
	narrator->decoder = allocated(ktally_decoder_new());
	must(ktally_decoder_listen(narrator->decoder, &listener, narrator));
	tell_well_known(narrator);
	return narrator;
}

bool narrator_drain(struct narrator *narrator)
{
	bool more = feed_drain(&narrator->feed);

	send_messages(narrator);
	return more;
}

bool narrator_runs(const struct narrator *narrator)
{
	return narrator->feed.reader;
}

void narrator_stop(struct narrator *narrator)
{
	if (!narrator)
		return;
	feed_stop(&narrator->feed);
	must(ktally_decoder_finish(narrator->decoder));
	send_messages(narrator);
	ktally_decoder_free(narrator->decoder);
	tdestroy(narrator->parts, free);
	free(narrator->messages.data);
	free(narrator);
}
