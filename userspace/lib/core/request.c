// SPDX-License-Identifier: MIT
/* Turning a caller's arguments into ioctls. */
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>

#include "core.h"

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
	packed = ktally_allocate(total, 1);
	if (!packed)
		return NULL;
	out = packed;
	for (size_t i = 0; i < count; i++)
		out = stpcpy(out, patterns[i]) + 1;
	*size = total < UINT32_MAX ? total : UINT32_MAX;
	return packed;
}

int ktally_copy_struct(void *to, size_t size, const void *from, size_t from_size)
{
	memset(to, 0, size);
	if (!from)
		return 0;
	for (size_t i = size; i < from_size; i++)
		if (((const char *)from)[i])
			return ktally_fail(E2BIG, "the program needs a newer libktally");
	memcpy(to, from, MIN(size, from_size));
	return 0;
}
