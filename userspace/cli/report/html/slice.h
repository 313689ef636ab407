/* SPDX-License-Identifier: GPL-2.0 */
/* One box on the timeline: a span, an instant, a job, or several of them merged. */
#ifndef CLI_REPORT_HTML_SLICE_H
#define CLI_REPORT_HTML_SLICE_H

#include "capture/replay.h"
#include "report/html/time_row.h"

/* All lanes draw on this. */
extern struct row_pool slice_pool;

/* Returns the lane for what lies in @range, or NULL if there is none. */
typedef struct time_row *(*find_lane_fn)(void *track, const struct time_range *range);

void add_span_slice(struct time_row *lane, const struct ktally_span_info *span, bool instant);

/*
 * Spans that come in any order are held, and then placed in order of time, since that needs
 * the fewest lanes. Holding returns true when enough are waiting to be placed.
 */
bool hold_span_slice(void *track, const struct ktally_span_info *span, bool instant);
void place_held_slices(find_lane_fn find_lane);

void add_job_slice(struct time_row *lane, const struct ktally_job_info *job, bool queued);

void write_lane(struct json *json, const struct time_row *lane, uint64_t origin);

/* Writes the array of the names that the lanes have referred to by index. */
void write_slice_names(struct json *json);

#endif /* CLI_REPORT_HTML_SLICE_H */
