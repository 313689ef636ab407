/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef KTALLY_COMMON_REFUSE_H
#define KTALLY_COMMON_REFUSE_H

#ifdef __KERNEL__
#include <linux/kernel.h>
#else
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#endif
#include <linux/ktally.h>

static inline __attribute__((__format__(__printf__, 2, 3)))
void ktally_write_why(char *why, const char *format, ...)
{
	va_list arguments;

	if (!why)
		return;
	va_start(arguments, format);
	vsnprintf(why, KTALLY_WHY_SIZE, format, arguments);
	va_end(arguments);
}

/* Write the reason into @why, which is NULL or has KTALLY_WHY_SIZE bytes, and yield -@error. */
#define ktally_refuse(why, error, ...) (ktally_write_why(why, __VA_ARGS__), -(error))

#endif
