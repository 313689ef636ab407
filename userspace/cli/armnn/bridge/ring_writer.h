/* SPDX-License-Identifier: GPL-2.0 */
/* Writes another process's timeline into the module's rings. */
#ifndef CLI_ARMNN_BRIDGE_RING_WRITER_H
#define CLI_ARMNN_BRIDGE_RING_WRITER_H

#include "armnn/convert/sink.h"

/* It starts as zeros but for @device, @pid and @name, which it borrows. */
struct relay {
	int device;
	pid_t pid;
	const char *name;
	struct ktally_trace layout;
	struct ktally_trace_page *page;
	bool complained;
};

struct relay_ring;

/* A failure is reported, the first only, and then costs that object or that thread. */
void relay_start(struct relay *relay);
void relay_declare(struct relay *relay, const struct ktally_record_object *object);
struct relay_ring *relay_open_ring(struct relay *relay, pid_t tid);

/* Takes @lead off the times. It may wait for the module to make room. */
void relay_put(struct relay *relay, struct relay_ring *ring, const struct ktally_event *events,
	       size_t count, int64_t lead);

void relay_close_ring(struct relay *relay, struct relay_ring *ring);
void relay_stop(struct relay *relay);

#endif /* CLI_ARMNN_BRIDGE_RING_WRITER_H */
