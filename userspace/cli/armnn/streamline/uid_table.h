/* SPDX-License-Identifier: GPL-2.0 */
/* ktally's directory as gatord knows it. A counter keeps its UID for a connection. */
#ifndef CLI_ARMNN_STREAMLINE_UID_TABLE_H
#define CLI_ARMNN_STREAMLINE_UID_TABLE_H

#include <ktally/directory.h>

#include "armnn/protocol/packet.h"

/* One core of one counter. */
struct channel {
	uint32_t id;
	uint16_t uid;
	char *key;
	bool is_gauge;
	bool clamped;	/* that has been reported */
};

/* It starts as zeros. */
struct uid_table {
	struct channel *channels;	/* by UID; ids never fall, so also in order of id */
	size_t count;
	bool full;			/* that has been reported */
	struct buffer packet;		/* the directory */
};

/* Lists the module's directory again. Returns whether the packet has changed. */
bool uid_table_update(struct uid_table *table, int device);

/* Returns NULL for a counter that has no UID. */
struct channel *uid_table_find(const struct uid_table *table, uint32_t id);

void uid_table_free(struct uid_table *table);

#endif /* CLI_ARMNN_STREAMLINE_UID_TABLE_H */
