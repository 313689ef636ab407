/* SPDX-License-Identifier: GPL-2.0 */
/* The clock that the module stamps everything with. */
#ifndef CLI_CLOCK_H
#define CLI_CLOCK_H

#include <time.h>

#include "figure.h"

static inline uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

static inline struct timespec to_timespec(uint64_t ns)
{
	return (struct timespec){ .tv_sec = ns / NS_PER_SECOND, .tv_nsec = ns % NS_PER_SECOND };
}

#endif /* CLI_CLOCK_H */
