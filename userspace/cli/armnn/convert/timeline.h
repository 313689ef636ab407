/* SPDX-License-Identifier: GPL-2.0 */
/* Follows a client's timeline, to make spans of its inferences and executions. */
#ifndef CLI_ARMNN_CONVERT_TIMELINE_H
#define CLI_ARMNN_CONVERT_TIMELINE_H

#include "armnn/convert/sink.h"

struct timeline;

struct timeline *timeline_new(struct sink *sink, uint32_t pid);

/* Returns NULL, or what is wrong with the packet. */
const char *timeline_take(struct timeline *timeline, struct cursor body);

/* Also writes what was being held back. */
void timeline_free(struct timeline *timeline);

#endif /* CLI_ARMNN_CONVERT_TIMELINE_H */
