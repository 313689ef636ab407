/* SPDX-License-Identifier: GPL-2.0 */
/* The forms of the report. */
#ifndef CLI_REPORT_FORMATS_H
#define CLI_REPORT_FORMATS_H

#include "report/summary.h"

/* What a report prints as the capture goes by, before its figures. */
enum report_listing {
	LIST_NOTHING,
	LIST_EVENTS,
	LIST_INFERENCES,
};

/* These run an open summary, and print to standard output. */
void report_as_tables(struct summary *summary, enum report_listing listing);
void report_as_json(struct summary *summary, enum report_listing listing);

/* This one opens the summary too. */
void report_as_html(struct summary *summary, const char *path);

/* The JSON report but for its listing, with the first @max_names of the spans and of the jobs. */
void write_summary_members(struct summary *summary, size_t max_names);

/* Parts of the tables. The first two print while the replay, their context, runs. */
void print_events(struct replay *replay);
void print_inference(void *context, const struct ktally_inference_info *inference);
void print_call_tree(const struct ktally_call_tree *tree);
void print_job_tables(const struct summary *summary);

/* A deeper span has its depth as a number, or the size would go with the depth's square. */
#define MAX_INDENTED_DEPTH	24
#define MAX_INDENT_SIZE		(2 * MAX_INDENTED_DEPTH + sizeof("[4294967295] "))

char *put_indent(char *out, uint32_t depth);

#endif /* CLI_REPORT_FORMATS_H */
