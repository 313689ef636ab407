/* SPDX-License-Identifier: GPL-2.0 */
/* Tells gatord of spans, jobs and timelines, in the messages of Arm NN's timeline. */
#ifndef CLI_ARMNN_STREAMLINE_TIMELINE_SENDER_H
#define CLI_ARMNN_STREAMLINE_TIMELINE_SENDER_H

#include "armnn/streamline/gatord_link.h"

struct narrator;

/* Returns NULL after saying why it cannot start. */
struct narrator *narrator_start(struct uplink *uplink, int device);

/* Returns whether more is waiting. */
bool narrator_drain(struct narrator *narrator);
bool narrator_runs(const struct narrator *narrator);

/* Sends what is left, ends what is open, and frees @narrator, which may be NULL. */
void narrator_stop(struct narrator *narrator);

#endif /* CLI_ARMNN_STREAMLINE_TIMELINE_SENDER_H */
