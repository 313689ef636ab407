/* SPDX-License-Identifier: MIT */
/* What the files of this folder share. Each call uses only those above it. */
#ifndef KTALLY_LIB_TRACE_H
#define KTALLY_LIB_TRACE_H

#include "thread_ring.h"

/* Only @serial and @next_label change, under the connection's lock. A label has only one text. */
struct ktally_name {
	struct ktally_name *next_in_bucket;
	struct ktally_name *next_label;
	uint64_t hash;
	uint64_t attribute;
	enum ktally_object_type type;
	uint32_t serial;	/* above the connection's base once the module has the name */
	size_t lengths[2];	/* of the whole texts */
	char *second;
	char text[];		/* both texts, shortened if need be */
};

static inline uint32_t ktally_serial_of(const struct ktally_name *name)
{
	/* Pairs with the release in ktally_name_declare(): the module has the name. */
	return name ? __atomic_load_n(&name->serial, __ATOMIC_ACQUIRE) : 0;
}

#pragma GCC visibility push(hidden)

/* The first of the labels and event classes, in the order in which they were added. */
extern struct ktally_name *ktally_labels;

/* Find a name, or add it. Return NULL only for lack of memory. */
struct ktally_name *ktally_name(const char *first, const char *second);

/* Takes no lock, and adds nothing. Return 0 for a new name. */
uint32_t ktally_name_serial(const char *first, const char *second);

/* @guid is a hash of the whole text already. */
void ktally_label_add(enum ktally_object_type type, uint64_t guid, uint64_t attribute,
		      const char *text);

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
