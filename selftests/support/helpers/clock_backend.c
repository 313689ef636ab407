// SPDX-License-Identifier: GPL-2.0
/*
 * A backend whose polled counter, test.clock, is the time of its reading in
 * nanoseconds. Its rate is exactly 10^9 to a reader that uses those times.
 */
#include <err.h>
#include <poll.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include <ktally/backend.h>

/* A failed test must not leave this running for ever. */
#define LIFETIME_S 900

static void report(struct ktally_backend *backend, const uint32_t *ids, uint32_t count)
{
	struct ktally_value reading = { .id = ids[count - 1] };
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	reading.value = now.tv_sec * 1000000000LL + now.tv_nsec;
	ktally_backend_push(backend, reading.value, &reading, 1);
}

int main(void)
{
	static const struct ktally_backend_counter counter = {
		.source = KTALLY_POLLED,
		.info = { .category = "test", .name = "clock", .units = "ns" },
	};
	static const struct ktally_backend_ops ops = { .report = report };
	static const struct ktally_backend_info info = {
		.name = "clock", .counters = &counter, .nr_counters = 1, .ops = &ops,
	};
	struct ktally_backend *backend = ktally_backend_register(&info);

	alarm(LIFETIME_S);
	while (backend && !ktally_backend_dispatch(backend))
		poll(&(struct pollfd){ .fd = ktally_backend_fd(backend), .events = POLLIN }, 1, -1);
	errx(EXIT_FAILURE, "%s", ktally_error());
}
