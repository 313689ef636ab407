/* SPDX-License-Identifier: GPL-2.0 */
/* The statistics of a whole capture, from which every report is made. */
#ifndef CLI_REPORT_SUMMARY_H
#define CLI_REPORT_SUMMARY_H

#include <ktally/analysis.h>

#include "capture/notes.h"

struct summary {
	struct replay replay;
	struct ktally_counter_stats *counters;
	struct ktally_stats *spans;
	struct ktally_job_stats *jobs;
	struct ktally_call_tree *tree;	/* NULL unless the caller makes one */
};

#define for_each_counter(row, summary) \
	for (size_t index = 0; ((row) = ktally_counter_stats_row((summary)->counters, index)); index++)
#define for_each_job_row(row, jobs, grouping) \
	for (size_t index = 0; ((row) = ktally_job_stats_row(jobs, grouping, index)); index++)

/* @plot may be NULL. Then run the replay. */
void summary_open(struct summary *summary, const char *path, ktally_plot_fn plot);

/* Tells what the statistics leave out. */
void summary_explain(const struct summary *summary, say_fn say);

/* Other users' jobs are missing, so no share or utilisation is that of the whole device. */
static inline bool summary_is_one_users(const struct summary *summary)
{
	return summary->replay.capture->start->visibility == KTALLY_SEES_ONE_USER;
}

#endif /* CLI_REPORT_SUMMARY_H */
