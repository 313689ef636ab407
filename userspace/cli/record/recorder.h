/* SPDX-License-Identifier: GPL-2.0 */
/* Runs one capture and copies its records to a file. */
#ifndef CLI_RECORD_RECORDER_H
#define CLI_RECORD_RECORDER_H

#include <ktally/capture.h>

#include "directory/patterns.h"

/**
 * struct recording - what to record
 * @path: the file to write, or "-"
 * @patterns: the selection; empty for every counter
 * @per_job: what is also sampled at each job's begin and end
 * @period_ns: between samples
 * @duration_ns: when to stop, or 0
 * @capture: as for ktally_capture_open(); a tree with no pid is @program's
 * @program: the command to run, or NULL
 */
struct recording {
	const char *path;
	struct patterns patterns;
	struct patterns per_job;
	uint64_t period_ns;
	uint64_t duration_ns;
	struct ktally_capture_options capture;
	char **program;
};

/* Returns the exit status. */
int record(struct recording *recording);

#endif /* CLI_RECORD_RECORDER_H */
