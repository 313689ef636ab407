/* SPDX-License-Identifier: GPL-2.0 */
/* The page's tracks. Nested spans' lanes are their depths; other lanes keep overlaps apart. */
#ifndef CLI_REPORT_HTML_TIMELINE_H
#define CLI_REPORT_HTML_TIMELINE_H

#include "capture/line.h"

void timeline_span(void *replay, struct ktally_span_info *span);
void timeline_instant(void *replay, struct ktally_span_info *instant);
void timeline_end_thread(void *context, struct ktally_thread_info *thread);
void timeline_job(void *replay, const struct ktally_job_info *job);
void timeline_driver_span(void *replay, const struct ktally_job_info *span);

/* Writes the members of the page's "drawing" that are the timeline's. */
void write_timeline(struct output *output, const struct replay *replay);

#endif /* CLI_REPORT_HTML_TIMELINE_H */
