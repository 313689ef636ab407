/* SPDX-License-Identifier: GPL-2.0 */
/* The directory with the values of this moment. ktally_list() alone polls no backend. */
#ifndef CLI_DIRECTORY_POLL_LIST_H
#define CLI_DIRECTORY_POLL_LIST_H

#include "directory/patterns.h"
#include "util/message.h"

/**
 * list_with_poll() - poll the backends, and then visit counters as ktally_list() does
 * @device: from ktally_open()
 * @patterns: which counters; all if there are none
 * @say: hears why a backend refused, which leaves its counters stale
 * @visit: gets each counter
 * @context: for @visit
 *
 * Return: 0, or -1 with the reason in ktally_error().
 */
int list_with_poll(int device, struct patterns *patterns, say_fn say,
		   void (*visit)(const struct ktally_entry *entry, void *context), void *context);

#endif /* CLI_DIRECTORY_POLL_LIST_H */
