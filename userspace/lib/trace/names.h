/* SPDX-License-Identifier: MIT */
#ifndef KTALLY_LIB_NAMES_H
#define KTALLY_LIB_NAMES_H

#include <lib/core/core.h>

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

#pragma GCC visibility pop

#endif
