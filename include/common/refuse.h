/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef KTALLY_COMMON_REFUSE_H
#define KTALLY_COMMON_REFUSE_H

#ifdef __KERNEL__
#include <linux/kernel.h>
#else
#include <errno.h>
#include <stdio.h>
#endif
#include <linux/ktally.h>

static inline size_t ktally_why_size(const char *why)
{
	return why ? KTALLY_WHY_SIZE : 0;
}

/* Write the reason into @why, which is NULL or has KTALLY_WHY_SIZE bytes, and yield -@error. */
#define ktally_refuse(why, error, ...) (snprintf(why, ktally_why_size(why), __VA_ARGS__), -(error))

#endif
