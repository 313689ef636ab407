/* SPDX-License-Identifier: MIT */
/* What the files of this folder share. Each group of calls uses only the groups above it. */
#ifndef KTALLY_LIB_TRACE_H
#define KTALLY_LIB_TRACE_H

#include "names.h"
#include "thread_ring.h"

#pragma GCC visibility push(hidden)

/* Return whether the thread has a ring. It gets one once someone listens. */
bool ktally_tracer_attach(struct thread_ring *thread);
void ktally_tracer_ring_doorbell(uint32_t flags);

/* Makes this process's job ids its own, and leaves bit 63 to the kernel's. */
uint64_t ktally_tracer_id_prefix(void);

/* Return the serial number, for ktally_name_id(). A refused name is tried again at a later use. */
uint32_t ktally_name_declare(struct ktally_name *name);

/* A program keeps the ids of labels, so all of them go before any object that may name one. */
void ktally_labels_declare(void);

/* With no @object, the module forgets all that @owner has. */
void ktally_object_declare(const struct ktally_record_object *object, uint64_t owner);

/* The most events that the end of a span needs for its measurements, or 0 if none has any. */
uint32_t ktally_instruments_slots(const struct thread_ring *thread);
void ktally_instruments_begin(struct thread_ring *thread, uint32_t span);
void ktally_instruments_end(struct thread_ring *thread, uint32_t span);

/* This thread, with room for @count events, or NULL. ktally_leave() follows a success. */
struct thread_ring *ktally_enter(uint32_t count);
void ktally_leave(struct thread_ring *thread);

#pragma GCC visibility pop

#endif
