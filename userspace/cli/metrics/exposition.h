/* SPDX-License-Identifier: GPL-2.0 */
/* Counters in Prometheus's text format. */
#ifndef CLI_METRICS_EXPOSITION_H
#define CLI_METRICS_EXPOSITION_H

#include "directory/patterns.h"
#include "util/message.h"

/*
 * Reads the counters as list_with_poll() does. Returns the text for the caller to
 * free, or NULL with the reason in ktally_error().
 */
char *exposition_read(int device, struct patterns *patterns, say_fn say);

#endif /* CLI_METRICS_EXPOSITION_H */
