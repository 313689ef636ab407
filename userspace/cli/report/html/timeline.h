/* SPDX-License-Identifier: GPL-2.0 */
/* The page's tracks. Nested spans' lanes are their depths; other lanes keep overlaps apart. */
#ifndef CLI_REPORT_HTML_TIMELINE_H
#define CLI_REPORT_HTML_TIMELINE_H

#include "capture/replay.h"

/* Gathers the tracks. Its context is the replay. */
extern const struct ktally_listener timeline_listener;

/* Writes the members of the page's "drawing" that are the timeline's. */
void write_timeline(struct json *json, uint64_t origin);

#endif /* CLI_REPORT_HTML_TIMELINE_H */
