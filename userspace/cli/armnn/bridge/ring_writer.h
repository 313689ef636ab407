/* SPDX-License-Identifier: GPL-2.0 */
/* Writes another process's timeline into the module's rings. */
#ifndef CLI_ARMNN_BRIDGE_RING_WRITER_H
#define CLI_ARMNN_BRIDGE_RING_WRITER_H

#include "armnn/convert/sink.h"

/* It starts as zeros but for @device, @pid and @name, which it borrows. */
struct ring_writer {
	int device;
	pid_t pid;
	const char *name;
	struct ktally_trace layout;
	struct ktally_trace_page *page;
	bool complained;
};

struct client_ring;

/* A failure is reported, the first only, and then costs that object or that thread. */
void ring_writer_start(struct ring_writer *writer);
void ring_writer_declare(struct ring_writer *writer, const struct ktally_record_object *object);
struct client_ring *ring_writer_open_ring(struct ring_writer *writer, pid_t tid);

/* Takes @lead off the times. It may wait for the module to make room. */
void ring_writer_put(struct ring_writer *writer, struct client_ring *ring,
		     const struct ktally_event *events, size_t count, int64_t lead);

void ring_writer_close_ring(struct ring_writer *writer, struct client_ring *ring);
void ring_writer_stop(struct ring_writer *writer);

#endif /* CLI_ARMNN_BRIDGE_RING_WRITER_H */
