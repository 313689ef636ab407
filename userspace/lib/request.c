// SPDX-License-Identifier: MIT
/* Making ioctls, and keeping the reason when something fails. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>

#include <ktally.h>

#include "request.h"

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

int ktally_request(int fd, unsigned int number, struct ktally_request *req, size_t size)
{
	int ret;

	req->size = size;
	req->why = (uintptr_t)why;
	why[0] = '\0';
	ret = ioctl(fd, number, req);
	return ret < 0 && !why[0] ? ktally_fail_errno("make a request of the module") : ret;
}

int ktally_request_bare(int fd, unsigned int number)
{
	struct ktally_request req = { 0 };

	return ktally_request(fd, number, &req, sizeof(req));
}

char *ktally_pack_patterns(const char *const *patterns, size_t count, uint32_t *size)
{
	size_t total = 0;
	char *packed, *out;

	for (size_t i = 0; i < count; i++)
		total += strlen(patterns[i]) + 1;
	packed = malloc(total + 1);
	if (!packed) {
		ktally_fail_errno("copy the patterns");
		return NULL;
	}
	out = packed;
	for (size_t i = 0; i < count; i++)
		out = stpcpy(out, patterns[i]) + 1;
	*size = total < UINT32_MAX ? total : UINT32_MAX;
	return packed;
}
