/* SPDX-License-Identifier: MIT */
#ifndef KTALLY_LIB_CLOCK_H
#define KTALLY_LIB_CLOCK_H

#include <stdint.h>
#include <time.h>

static inline uint64_t ktally_clock_ns(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return time.tv_sec * 1000000000ULL + time.tv_nsec;
}

#endif
