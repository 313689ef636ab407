/* SPDX-License-Identifier: GPL-2.0 */
/* The name of a counter's metric family. */
#ifndef CLI_METRICS_NAME_H
#define CLI_METRICS_NAME_H

#include <ktally/directory.h>

#include "metrics/unit.h"

/*
 * For the caller to free. It depends on this definition alone, so no other can
 * change it. Several keys may share a name, but a counter and a gauge never do.
 */
char *metric_name(const struct ktally_entry *entry, const struct base_unit *unit);

#endif /* CLI_METRICS_NAME_H */
