/* SPDX-License-Identifier: GPL-2.0 */
/* For commands that have work to finish when they are told to stop. */
#ifndef CLI_UTIL_SIGNALS_H
#define CLI_UTIL_SIGNALS_H

#include <stdbool.h>

/* Blocks every signal that would kill this process, and returns a signalfd for them. */
int signals_watch(void);

/* Whether the signal has that meaning for every program, which SIGUSR1 has not. */
bool signal_asks_to_end(int number);

#endif /* CLI_UTIL_SIGNALS_H */
