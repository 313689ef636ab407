/* SPDX-License-Identifier: GPL-2.0 */
/* Finds a board's sensors in sysfs. */
#ifndef CLI_BOARD_SCAN_H
#define CLI_BOARD_SCAN_H

#include "board/sensor.h"

/* Adds those under @root, which is normally /sys, with keys that @sensors does not have yet. */
void scan_sysfs(struct sensors *sensors, const char *root);

#endif /* CLI_BOARD_SCAN_H */
