// SPDX-License-Identifier: GPL-2.0
/* Registering can wait in the module for another process. Threads that trace must not wait too. */
#include <stdarg.h>
#include <sys/ioctl.h>

#include <ktally/backend.h>

#include "process_lifecycle.h"

static unsigned long slow_request;

static void *trace_once(void *name)
{
	KTALLY_SPAN("test", name);

	return NULL;
}

/* The slow request lasts until a new thread has used a new name and has ended. */
int ioctl(int fd, unsigned long request, ...)
{
	va_list arguments;
	void *argument;

	va_start(arguments, request);
	argument = va_arg(arguments, void *);
	va_end(arguments);
	if (request == slow_request) {
		struct timespec deadline = { time(NULL) + 60 };

		MUST(!pthread_timedjoin_np(start_thread(trace_once, "meanwhile"), NULL, &deadline));
	}
	return syscall(SYS_ioctl, fd, request, argument);
}

TEST(a_thread_traces_while_another_registers_a_counter)
{
	struct recording capture;

	start_tracing(&capture, open_fresh());
	slow_request = KTALLY_IOC_DEFINE;
	must_register("slow", KTALLY_COUNTER);
	finish(&capture);
	EXPECT_EQ(1, spans_of(&capture, getpid()));
}

TEST(a_thread_traces_while_another_registers_a_backend)
{
	struct recording capture;

	start_tracing(&capture, open_fresh());
	slow_request = KTALLY_IOC_BACKEND;
	EXPECT_NE(NULL, ktally_backend_register(&(struct ktally_backend_info){ .name = "slow" }));
	finish(&capture);
	EXPECT_EQ(1, spans_of(&capture, getpid()));
}

TEST_HARNESS_MAIN
