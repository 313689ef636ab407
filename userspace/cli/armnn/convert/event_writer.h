/* SPDX-License-Identifier: GPL-2.0 */
/* Writes a client's objects, events and spans in ktally's form, on its own threads. */
#ifndef CLI_ARMNN_CONVERT_EVENT_WRITER_H
#define CLI_ARMNN_CONVERT_EVENT_WRITER_H

#include "armnn/convert/sink.h"
#include "armnn/protocol/declaration.h"

struct event_writer;

struct event_writer *event_writer_new(struct sink *sink, uint32_t pid);
void event_writer_free(struct event_writer *writer);

/* Any declaration but an event. One that is @passing is an entity or a relationship. */
void event_writer_object(struct event_writer *writer, const struct declaration *declaration,
			 bool passing);

void event_writer_event(struct event_writer *writer, const struct declaration *event,
			uint64_t entity, uint64_t event_class);

/* Returns the id of a span's name. */
uint32_t event_writer_name(struct event_writer *writer, const char *backend, const char *text);

/* A span with an @entity equal to its @inference holds the others. */
struct span {
	uint64_t entity;
	uint64_t inference;
	uint32_t name;
	uint32_t tid;
};

void event_writer_begin(struct event_writer *writer, const struct span *span, uint64_t time);
void event_writer_end(struct event_writer *writer, const struct span *span, uint64_t time);

#endif /* CLI_ARMNN_CONVERT_EVENT_WRITER_H */
