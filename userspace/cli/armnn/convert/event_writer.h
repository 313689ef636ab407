/* SPDX-License-Identifier: GPL-2.0 */
/* Writes a client's objects, events and spans in ktally's form, on its own threads. */
#ifndef CLI_ARMNN_CONVERT_EVENT_WRITER_H
#define CLI_ARMNN_CONVERT_EVENT_WRITER_H

#include "armnn/convert/sink.h"
#include "armnn/protocol/declaration.h"

struct scribe;

struct scribe *scribe_new(struct sink *sink, uint32_t pid);
void scribe_free(struct scribe *scribe);

/* Any declaration but an event. One that is @passing is an entity or a relationship. */
void scribe_object(struct scribe *scribe, const struct declaration *declaration, bool passing);

void scribe_event(struct scribe *scribe, const struct declaration *event, uint64_t entity,
		  uint64_t event_class);

/* Returns the id of a span's name. */
uint32_t scribe_name(struct scribe *scribe, const char *backend, const char *text);

/* A span with an @entity equal to its @inference holds the others. */
struct span {
	uint64_t entity;
	uint64_t inference;
	uint32_t name;
	uint32_t tid;
};

void scribe_begin(struct scribe *scribe, const struct span *span, uint64_t time);
void scribe_end(struct scribe *scribe, const struct span *span, uint64_t time);

#endif /* CLI_ARMNN_CONVERT_EVENT_WRITER_H */
