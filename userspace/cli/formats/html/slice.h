/* SPDX-License-Identifier: GPL-2.0 */
/* One box on the timeline: a span, an instant, a job, or several of them merged. */
#ifndef CLI_FORMATS_HTML_SLICE_H
#define CLI_FORMATS_HTML_SLICE_H

#include "formats/html/strip.h"
#include "replay.h"

/* All lanes draw on this. */
extern struct pool slice_pool;

void add_span_slice(struct strip *lane, const struct ktally_span_info *span, bool instant);
void add_job_slice(struct strip *lane, const struct ktally_job_info *job, bool queued,
		   const struct series_set *series);

void write_lane(struct output *output, const char *lead, const struct strip *lane, uint64_t origin);

/* Writes @lead and the array of the names that the lanes have referred to by index. */
void write_slice_names(struct output *output, const char *lead);

#endif /* CLI_FORMATS_HTML_SLICE_H */
