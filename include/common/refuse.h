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

/* Word the reason into @why, of KTALLY_WHY_SIZE bytes, and yield -@error. */
#define ktally_refuse(why, error, ...) (snprintf(why, KTALLY_WHY_SIZE, __VA_ARGS__), -(error))

#endif
