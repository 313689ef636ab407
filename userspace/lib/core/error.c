// SPDX-License-Identifier: MIT
/* The reason for a thread's last failure. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "core.h"

static __thread char why[KTALLY_WHY_SIZE];

char *ktally_why(void)
{
	return why;
}

const char *ktally_error(void)
{
	return why;
}

int ktally_fail(int error, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(why, sizeof(why), format, args);
	va_end(args);
	errno = error;
	return -1;
}

int ktally_fail_errno(const char *doing)
{
	return ktally_fail(errno, "cannot %s: %m", doing);
}

void *ktally_allocate(size_t count, size_t size)
{
	void *memory = calloc(MAX(count, 1), size);

	if (!memory)
		ktally_fail_errno("allocate memory");
	return memory;
}
