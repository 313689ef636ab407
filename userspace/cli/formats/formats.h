/* SPDX-License-Identifier: GPL-2.0 */
/* The forms that a capture can be put in. */
#ifndef CLI_FORMATS_FORMATS_H
#define CLI_FORMATS_FORMATS_H

#include "replay.h"
#include "summary.h"

/* Reports go to standard output. */
void print_report_table(const struct summary *summary);
void print_report_json(const struct summary *summary);

/* Exports find their struct output in the replay's context. */
extern const struct replay_visitor csv_export, jsonl_export, perfetto_export;

#endif /* CLI_FORMATS_FORMATS_H */
