/* SPDX-License-Identifier: GPL-2.0 */
/* A client's counters as ktally's. */
#ifndef CLI_ARMNN_CONVERT_COUNTER_MAP_H
#define CLI_ARMNN_CONVERT_COUNTER_MAP_H

#include "armnn/convert/sink.h"

struct mirror;

struct mirror *mirror_new(struct sink *sink);
void mirror_free(struct mirror *mirror);

/* These return NULL, or what is wrong with the packet. */
const char *mirror_take_directory(struct mirror *mirror, const struct packet *packet);
const char *mirror_take_sample(struct mirror *mirror, const struct packet *packet);

#endif /* CLI_ARMNN_CONVERT_COUNTER_MAP_H */
