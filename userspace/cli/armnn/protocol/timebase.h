/* SPDX-License-Identifier: GPL-2.0 */
/* Arm NN's clocks against ours. */
#ifndef CLI_ARMNN_PROTOCOL_TIMEBASE_H
#define CLI_ARMNN_PROTOCOL_TIMEBASE_H

#include <stdbool.h>
#include <stdint.h>

/* Whether a client with this software version stamps with CLOCK_MONOTONIC_RAW. */
bool uses_raw_clock(const char *software);

/* CLOCK_MONOTONIC_RAW less CLOCK_MONOTONIC. It drifts, so it holds only for recent times. */
int64_t raw_clock_lead(void);

#endif /* CLI_ARMNN_PROTOCOL_TIMEBASE_H */
