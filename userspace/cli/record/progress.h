/* SPDX-License-Identifier: GPL-2.0 */
/* The line that a recording keeps up to date on standard error, if that is a terminal. */
#ifndef CLI_RECORD_PROGRESS_H
#define CLI_RECORD_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>

#include <linux/ktally.h>

/* Whether this is the terminal's foreground job, which alone should write to it. */
bool progress_is_visible(void);

void progress_show(const struct ktally_status *status, uint64_t elapsed_ns, uint64_t bytes);
void progress_erase(void);

#endif /* CLI_RECORD_PROGRESS_H */
