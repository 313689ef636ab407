// SPDX-License-Identifier: GPL-2.0
/*
 * Encodes the packet of an event, as protobuf-c would from trace.proto. That library
 * looks at every field of every message, which would take most of an export's time.
 */
#include <endian.h>

#include "formats/perfetto/event.h"

/* More than the numbers, tags and lengths of any one message take. */
#define MESSAGE_BOUND 128

enum wire_type { VARINT, FIXED64, SIZED };

enum { TRACE_PACKET = 1 };
enum { PACKET_TIME = 8, PACKET_SEQUENCE = 10, PACKET_EVENT = 11, PACKET_CLOCK = 58 };
enum { ANNOTATION_NAME = 10 };

enum {
	EVENT_ANNOTATIONS = 4,
	EVENT_TYPE = 9,
	EVENT_TRACK = 11,
	EVENT_CATEGORY = 22,
	EVENT_NAME = 23,
	EVENT_VALUE = 30,
	EVENT_REAL_VALUE = 44,
	EVENT_FLOWS = 47,
};

static uint8_t *put_varint(uint8_t *out, uint64_t number)
{
	for (; number >= 0x80; number >>= 7)
		*out++ = number | 0x80;
	*out++ = number;
	return out;
}

static inline uint8_t *put_field(uint8_t *out, unsigned int field, enum wire_type type,
				 uint64_t value)
{
	out = put_varint(out, field << 3 | type);
	if (type == FIXED64)
		return mempcpy(out, &(uint64_t){ htole64(value) }, sizeof(value));
	return put_varint(out, value);
}

static uint8_t *put_double(uint8_t *out, unsigned int field, double value)
{
	uint64_t bits;

	memcpy(&bits, &value, sizeof(bits));
	return put_field(out, field, FIXED64, bits);
}

static size_t text_size(const char *text)
{
	return text ? strlen(text) : 0;
}

static uint8_t *put_text(uint8_t *out, unsigned int field, const char *text)
{
	size_t size = text_size(text);

	return text ? mempcpy(put_field(out, field, SIZED, size), text, size) : out;
}

/* Returns the place for the body, after one byte for its size. */
static uint8_t *open_message(uint8_t *out, unsigned int field)
{
	return put_field(out, field, SIZED, 0);
}

static inline uint8_t *close_message(uint8_t *body, uint8_t *end)
{
	size_t size = end - body, more = 0;

	while (size >> 7 * (more + 1))
		more++;
	if (more)
		memmove(body + more, body, size);
	return put_varint(body - 1, size) + size;
}

/* A value's case is the number of its field. */
static uint8_t *put_annotation(uint8_t *out, const Perfetto__Annotation *annotation)
{
	unsigned int field = annotation->value_case;

	if (field == PERFETTO__ANNOTATION__VALUE_STRING_VALUE)
		out = put_text(out, field, annotation->string_value);
	else if (field == PERFETTO__ANNOTATION__VALUE_DOUBLE_VALUE)
		out = put_double(out, field, annotation->double_value);
	else if (field == PERFETTO__ANNOTATION__VALUE_BOOL_VALUE)
		out = put_field(out, field, VARINT, annotation->bool_value);
	else
		out = put_field(out, field, VARINT, annotation->uint_value);
	return put_text(out, ANNOTATION_NAME, annotation->name);
}

static uint8_t *put_event(uint8_t *out, const Perfetto__Event *event)
{
	for (size_t i = 0; i < event->n_debug_annotations; i++) {
		uint8_t *body = open_message(out, EVENT_ANNOTATIONS);

		out = close_message(body, put_annotation(body, event->debug_annotations[i]));
	}
	out = put_field(out, EVENT_TYPE, VARINT, event->type);
	out = put_field(out, EVENT_TRACK, VARINT, event->track_uuid);
	out = put_text(out, EVENT_CATEGORY, event->category);
	out = put_text(out, EVENT_NAME, event->name);
	if (event->has_counter_value)
		out = put_field(out, EVENT_VALUE, VARINT, event->counter_value);
	if (event->has_double_counter_value)
		out = put_double(out, EVENT_REAL_VALUE, event->double_counter_value);
	for (size_t i = 0; i < event->n_flow_ids; i++)
		out = put_field(out, EVENT_FLOWS, FIXED64, event->flow_ids[i]);
	return out;
}

size_t event_size_bound(const Perfetto__Event *event)
{
	size_t size = 2 * MESSAGE_BOUND;

	for (size_t i = 0; i < event->n_debug_annotations; i++) {
		const Perfetto__Annotation *annotation = event->debug_annotations[i];

		size += MESSAGE_BOUND + strlen(annotation->name);
		if (annotation->value_case == PERFETTO__ANNOTATION__VALUE_STRING_VALUE)
			size += strlen(annotation->string_value);
	}
	return size + text_size(event->name) + text_size(event->category) +
	       event->n_flow_ids * 2 * sizeof(*event->flow_ids);
}

uint8_t *encode_event(uint8_t *out, uint64_t time, const Perfetto__Event *event)
{
	uint8_t *packet = open_message(out, TRACE_PACKET), *body;

	out = put_field(packet, PACKET_TIME, VARINT, time);
	out = put_field(out, PACKET_SEQUENCE, VARINT, SEQUENCE_ID);
	body = open_message(out, PACKET_EVENT);
	out = close_message(body, put_event(body, event));
	out = put_field(out, PACKET_CLOCK, VARINT, PERFETTO__CLOCK__ID__MONOTONIC);
	return close_message(packet, out);
}
