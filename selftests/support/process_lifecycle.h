/* SPDX-License-Identifier: GPL-2.0 */
/* For the tests of a process's life: what a process holds, and what it has traced. */
#ifndef KTALLY_SELFTESTS_PROCESS_LIFECYCLE_H
#define KTALLY_SELFTESTS_PROCESS_LIFECYCLE_H

#include <glob.h>
#include <limits.h>

#include "traced.h"

static inline bool is_ours(const char *name)
{
	return strstr(name, KTALLY_DEVICE) || strstr(name, "[ktally");
}

/* The descriptors and mappings that a process has of the module's. */
static inline int held_by(pid_t pid)
{
	char text[PATH_MAX + 128];
	glob_t links;
	int count = 0;
	FILE *maps;

	sprintf(text, "/proc/%d/fd/*", pid);
	MUST(!glob(text, 0, NULL, &links));
	for (size_t i = 0; i < links.gl_pathc; i++) {
		char target[64] = "";

		count += readlink(links.gl_pathv[i], target, sizeof(target) - 1) > 0 &&
			 is_ours(target);
	}
	globfree(&links);
	sprintf(text, "/proc/%d/maps", pid);
	maps = fopen(text, "re");
	MUST(maps);
	while (fgets(text, sizeof(text), maps))
		count += is_ours(text);
	fclose(maps);
	return count;
}

static inline uint64_t spans_of(const struct recording *recording, pid_t pid)
{
	uint64_t count = 0;

	for (size_t i = 0; i < recording->nr_kept; i++) {
		const struct ktally_record_events *record =
			kept_of_type(recording, i, KTALLY_RECORD_EVENTS);

		for (size_t n = 0; record && record->pid == pid && n < nr_events_in(record); n++)
			count += record->events[n].type == KTALLY_EVENT_BEGIN;
	}
	return count;
}

static inline pthread_t start_thread(void *(*function)(void *), void *argument)
{
	pthread_t thread;

	MUST(!pthread_create(&thread, NULL, function, argument));
	return thread;
}

#endif
