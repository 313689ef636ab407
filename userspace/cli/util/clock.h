/* SPDX-License-Identifier: GPL-2.0 */
/* The clock that the module stamps everything with. */
#ifndef CLI_UTIL_CLOCK_H
#define CLI_UTIL_CLOCK_H

#include <lib/core/clock.h>

#define NS_PER_SECOND 1000000000

static inline uint64_t now_ns(void)
{
	return ktally_clock_ns(CLOCK_MONOTONIC);
}

static inline struct timespec to_timespec(uint64_t ns)
{
	return (struct timespec){ .tv_sec = ns / NS_PER_SECOND, .tv_nsec = ns % NS_PER_SECOND };
}

#endif /* CLI_UTIL_CLOCK_H */
