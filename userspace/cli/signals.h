/* SPDX-License-Identifier: GPL-2.0 */
/* For commands that have work to finish when they are told to stop. */
#ifndef CLI_SIGNALS_H
#define CLI_SIGNALS_H

/* Blocks the signals that ask a program to end, and returns a signalfd for them. */
int signals_watch(void);

#endif /* CLI_SIGNALS_H */
