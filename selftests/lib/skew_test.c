// SPDX-License-Identifier: GPL-2.0
/* A whole session of a library that is newer than the module, and of one that is older. */
#include <stdarg.h>

#include <ktally/backend.h>

#include "traced.h"

#define NEW_FIELDS_SIZE 24

static enum { NEWER, OLDER } version;
static unsigned int resized;

/* Every field that is still zero at the end of a request might be one that it never had. */
static uint32_t older_size(unsigned int number, const struct ktally_request *req)
{
	const char *bytes = (const char *)req;
	uint32_t size = req->size;

	/* These have no output, which it would lack too. */
	if (number != KTALLY_IOC_CAPTURE && number != KTALLY_IOC_JOIN &&
	    number != KTALLY_IOC_DECLARE && number != KTALLY_IOC_BACKEND &&
	    number != KTALLY_IOC_PUSH && number != KTALLY_IOC_READ)
		return size;
	while (size > sizeof(*req) && !bytes[size - 1])
		size--;
	return size;
}

/* Takes the place of libc's for the library. What lies past a request's size is not zero. */
int ioctl(int fd, unsigned int request, ...)
{
	union {
		struct ktally_request req;
		char bytes[1024];
	} sent;
	struct ktally_request *req;
	uint32_t size, shared;
	va_list arguments;
	int ret;

	va_start(arguments, request);
	req = va_arg(arguments, struct ktally_request *);
	va_end(arguments);
	size = version == OLDER ? older_size(request, req) : req->size + NEW_FIELDS_SIZE;
	shared = size < req->size ? size : req->size;
	resized += size != req->size;

	memset(&sent, 0xaa, sizeof(sent));
	memset(&sent, 0, size);
	memcpy(&sent, req, shared);
	sent.req.size = size;
	ret = syscall(SYS_ioctl, fd, request, &sent);
	MUST(sent.bytes[size] == (char)0xaa);
	memcpy(req + 1, &sent.req + 1, shared - sizeof(*req));
	return ret;
}

static void run_session(void)
{
	const struct ktally_backend_counter row = { 1, KTALLY_PUSHED, 0, { "test", "pushed" } };
	int fd = open_fresh();
	struct ktally_backend *backend = ktally_backend_register(&(struct ktally_backend_info){
		.name = "test", .counters = &row, .nr_counters = 1,
	});
	struct ktally_cursor cursor;
	struct recording capture;
	int64_t delta;

	MUST(backend);
	start(&capture, fd, "test.*", HOUR, OPTIONS(.flags = KTALLY_CAPTURE_SPANS));
	ktally_add(must_register("hits", KTALLY_COUNTER), 5);
	MUST(!ktally_cursor_init(&cursor, fd, "test.hits"));
	count_in_child("hits", 2);
	ktally_instant("app", "mark");
	MUST(!ktally_backend_push(backend, 0, &(struct ktally_value){ 1, 0, 30 }, 1));
	ktally_backend_unregister(backend);
	finish(&capture);
	MUST(!ktally_cursor_delta(&cursor, &delta) && delta == 2);
	MUST(delta_of(&capture, "test.hits") == 7 && delta_of(&capture, "test.pushed") == 30);
	MUST(!strcmp(story_of(&capture), "0!app:mark "));
}

TEST(a_newer_library_sends_longer_requests)
{
	version = NEWER;
	run_session();
	EXPECT_GE(resized, 15);
}

TEST(an_older_library_sends_shorter_requests)
{
	version = OLDER;
	run_session();
	EXPECT_GE(resized, 6);
}

TEST_HARNESS_MAIN
