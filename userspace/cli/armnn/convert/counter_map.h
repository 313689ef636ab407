/* SPDX-License-Identifier: GPL-2.0 */
/* A client's counters as ktally's. */
#ifndef CLI_ARMNN_CONVERT_COUNTER_MAP_H
#define CLI_ARMNN_CONVERT_COUNTER_MAP_H

#include "armnn/convert/sink.h"

struct counter_map;

struct counter_map *counter_map_new(struct sink *sink);
void counter_map_free(struct counter_map *counters);

/* These return NULL, or what is wrong with the packet. */
const char *counter_map_take_directory(struct counter_map *counters, const struct packet *packet);
const char *counter_map_take_sample(struct counter_map *counters, const struct packet *packet);

#endif /* CLI_ARMNN_CONVERT_COUNTER_MAP_H */
