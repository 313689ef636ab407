/* SPDX-License-Identifier: GPL-2.0 */
/* Offers sensors to readers, as a backend. */
#ifndef CLI_BOARD_SERVE_H
#define CLI_BOARD_SERVE_H

#include "board/sensor.h"
#include "util/clock.h"

/* A reading can be a transfer on a slow bus, or a call into firmware. */
#define MIN_PERIOD_NS (NS_PER_SECOND / 100)

/* Serves until @command has ended, or with NULL until a signal. Returns the exit status. */
int serve_sensors(struct sensors *sensors, char **command);

#endif /* CLI_BOARD_SERVE_H */
