/* SPDX-License-Identifier: GPL-2.0 */
/* The packet that lists a client's counters. */
#ifndef CLI_ARMNN_PROTOCOL_DIRECTORY_H
#define CLI_ARMNN_PROTOCOL_DIRECTORY_H

#include <linux/ktally.h>

#include "armnn/protocol/packet.h"

/* A category, a device or a set. Categories have no @uid or @size. */
struct wire_group {
	const char *name;
	uint16_t uid;
	uint16_t size;
};

/* Its cores have the UIDs from @uid to @last_uid. Its device and its set may be NULL. */
struct wire_counter {
	uint16_t uid;
	uint16_t last_uid;
	bool absolute;
	bool step;
	double multiplier;
	const char *name;
	const char *description;
	const char *units;
	const struct wire_group *groups[KTALLY_NR_GROUP_TYPES];
};

struct directory {
	struct wire_group *groups[KTALLY_NR_GROUP_TYPES];
	size_t nr_groups[KTALLY_NR_GROUP_TYPES];
	struct wire_counter *counters;
	size_t nr_counters;
};

/* Call directory_free() whatever this returns. */
const char *decode_directory(struct cursor body, struct directory *directory);
void put_directory(struct buffer *out, const struct directory *directory);

/* Frees the arrays, and not the strings. */
void directory_free(struct directory *directory);

#endif /* CLI_ARMNN_PROTOCOL_DIRECTORY_H */
