/* SPDX-License-Identifier: GPL-2.0 */
/* A file for node_exporter's textfile collector, which may read it at any moment. */
#ifndef CLI_METRICS_TEXTFILE_H
#define CLI_METRICS_TEXTFILE_H

#include <stdbool.h>

#include "util/message.h"

/* Replaces @path in one step, readable by all. A failure goes to @say, and changes nothing. */
bool textfile_replace(const char *path, const char *text, say_fn say);

#endif /* CLI_METRICS_TEXTFILE_H */
