/* SPDX-License-Identifier: GPL-2.0 */
/* Tells gatord of spans, jobs and timelines, in the messages of Arm NN's timeline. */
#ifndef CLI_ARMNN_STREAMLINE_TIMELINE_SENDER_H
#define CLI_ARMNN_STREAMLINE_TIMELINE_SENDER_H

#include "armnn/streamline/gatord_link.h"

struct timeline_sender;

/* Returns NULL after saying why it cannot start. */
struct timeline_sender *timeline_sender_start(struct gatord_link *gatord, int device);

/* Returns whether more is waiting. */
bool timeline_sender_drain(struct timeline_sender *sender);
bool timeline_sender_runs(const struct timeline_sender *sender);

/* Sends what is left, ends what is open, and frees @sender, which may be NULL. */
void timeline_sender_stop(struct timeline_sender *sender);

#endif /* CLI_ARMNN_STREAMLINE_TIMELINE_SENDER_H */
