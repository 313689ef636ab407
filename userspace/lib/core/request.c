// SPDX-License-Identifier: MIT
/* Making ioctls. */
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>

#include <ktally.h>

#include "request.h"

int ktally_request(int fd, unsigned int number, struct ktally_request *req, size_t size)
{
	char *why = ktally_why();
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
