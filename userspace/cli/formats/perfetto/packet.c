// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <sys/param.h>

#include "allocate.h"
#include "formats/perfetto/event.h"
#include "formats/perfetto/packet.h"
#include "text.h"

uint64_t new_track(void)
{
	static uint64_t last;

	return ++last;
}

Perfetto__Event make_event(Perfetto__Event__Type type, uint64_t track)
{
	Perfetto__Event event = PERFETTO__EVENT__INIT;

	SET(event, type, type);
	SET(event, track_uuid, track);
	return event;
}

static Perfetto__Annotation *annotate(Perfetto__Event *event, const char *name,
				      Perfetto__Annotation__ValueCase kind)
{
	static Perfetto__Annotation annotations[MAX_ANNOTATIONS], *list[MAX_ANNOTATIONS];
	Perfetto__Annotation *annotation = &annotations[event->n_debug_annotations];

	perfetto__annotation__init(annotation);
	annotation->name = (char *)name;
	annotation->value_case = kind;
	list[event->n_debug_annotations++] = annotation;
	event->debug_annotations = list;
	return annotation;
}

void annotate_count(Perfetto__Event *event, const char *name, uint64_t value)
{
	annotate(event, name, PERFETTO__ANNOTATION__VALUE_UINT_VALUE)->uint_value = value;
}

void annotate_integer(Perfetto__Event *event, const char *name, int64_t value)
{
	annotate(event, name, PERFETTO__ANNOTATION__VALUE_INT_VALUE)->int_value = value;
}

void annotate_real(Perfetto__Event *event, const char *name, double value)
{
	annotate(event, name, PERFETTO__ANNOTATION__VALUE_DOUBLE_VALUE)->double_value = value;
}

void annotate_flag(Perfetto__Event *event, const char *name, bool value)
{
	annotate(event, name, PERFETTO__ANNOTATION__VALUE_BOOL_VALUE)->bool_value = value;
}

void annotate_text(Perfetto__Event *event, const char *name, char *value)
{
	annotate(event, name, PERFETTO__ANNOTATION__VALUE_STRING_VALUE)->string_value = value;
}

static uint8_t *reserve(struct packets *packets, size_t size)
{
	if (size > packets->room - packets->size) {
		packets->room = 2 * (packets->size + size);
		packets->bytes = allocated(realloc(packets->bytes, packets->room));
	}
	return packets->bytes + packets->size;
}

void pack_event(struct packets *packets, uint64_t time, Perfetto__Event *event)
{
	uint8_t *start = reserve(packets, event_size_bound(event));

	packets->size += encode_event(start, time, event) - start;
}

void write_packets(struct output *output, struct packets *packets)
{
	for (size_t done = 0; done < packets->size; done += OUTPUT_BUFFER_SIZE)
		output_put(output, packets->bytes + done,
			   MIN(packets->size - done, OUTPUT_BUFFER_SIZE));
	packets->size = 0;
}

static struct packets scratch;

void write_event(struct output *output, uint64_t time, Perfetto__Event *event)
{
	size_t bound = event_size_bound(event);

	if (bound <= OUTPUT_BUFFER_SIZE) {
		output->end = (char *)encode_event((uint8_t *)output_reserve(output, bound), time,
						   event);
		return;
	}
	pack_event(&scratch, time, event);
	write_packets(output, &scratch);
}

static void write_packet(struct output *output, Perfetto__Packet *packet)
{
	Perfetto__Trace trace = PERFETTO__TRACE__INIT;
	uint8_t *start;

	SET(*packet, trusted_packet_sequence_id, SEQUENCE_ID);
	trace.n_packet = 1;
	trace.packet = &packet;
	start = reserve(&scratch, perfetto__trace__get_packed_size(&trace));
	scratch.size += perfetto__trace__pack(&trace, start);
	write_packets(output, &scratch);
}

void write_track(struct output *output, Perfetto__Track *track)
{
	Perfetto__Packet packet = PERFETTO__PACKET__INIT;

	packet.track_descriptor = track;
	write_packet(output, &packet);
}

uint64_t write_named_track(struct output *output, const char *name, uint64_t parent)
{
	Perfetto__Track track = PERFETTO__TRACK__INIT;

	SET(track, uuid, new_track());
	if (parent)
		SET(track, parent_uuid, parent);
	track.name = text_printable(name);
	write_track(output, &track);
	free(track.name);
	return track.uuid;
}

void write_slice(struct output *output, Perfetto__Event *begin, uint64_t start, uint64_t end)
{
	Perfetto__Event closing = make_event(PERFETTO__EVENT__TYPE__END, begin->track_uuid);

	write_event(output, start, begin);
	write_event(output, end, &closing);
}

void write_clocks(struct output *output, const struct ktally_record_start *start)
{
	Perfetto__Clock monotonic = PERFETTO__CLOCK__INIT, realtime = PERFETTO__CLOCK__INIT;
	Perfetto__ClockSnapshot snapshot = PERFETTO__CLOCK_SNAPSHOT__INIT;
	Perfetto__Clock *clocks[] = { &monotonic, &realtime };
	Perfetto__Packet packet = PERFETTO__PACKET__INIT;

	SET(monotonic, clock_id, PERFETTO__CLOCK__ID__MONOTONIC);
	SET(monotonic, timestamp, start->head.time);
	SET(realtime, clock_id, PERFETTO__CLOCK__ID__REALTIME);
	SET(realtime, timestamp, start->realtime);
	SET(snapshot, primary_trace_clock, PERFETTO__CLOCK__ID__MONOTONIC);
	snapshot.clocks = clocks;
	snapshot.n_clocks = ARRAY_SIZE(clocks);
	packet.clock_snapshot = &snapshot;
	write_packet(output, &packet);
}
