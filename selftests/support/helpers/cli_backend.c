// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: cli_backend serve|refuse|work
 * A backend whose polled counters, test.level and test.ticks, both read as the
 * number in the file "reading". It has pushed 9 to the gauge test.pushed.
 *
 *   serve   creates the file ready, and answers until it is killed
 *   refuse  likewise, but refuses every activation
 *   work    within a span, runs a job that adds 7 to test.work, and leaves
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <ktally/backend.h>

#define LIFETIME_S 900

enum { LEVEL, TICKS, PUSHED, WORK, NR_COUNTERS };

static const struct ktally_backend_counter counters[NR_COUNTERS] = {
	{ LEVEL, KTALLY_POLLED, .info = { "test", "Level", .kind = KTALLY_GAUGE } },
	{ TICKS, KTALLY_POLLED, .info = { "test", "Ticks" } },
	{ PUSHED, KTALLY_PUSHED, .info = { "test", "Pushed", .kind = KTALLY_GAUGE } },
	{ WORK, KTALLY_INLINE, .info = { "test", "Work" } },
};

static bool refusing;

static void push(struct ktally_backend *backend, uint32_t id, int64_t value)
{
	struct ktally_value reading = { .id = id, .value = value };

	if (ktally_backend_push(backend, 0, &reading, 1))
		errx(EXIT_FAILURE, "%s", ktally_error());
}

static int activate(struct ktally_backend *backend __attribute__((unused)),
		    uint64_t period_ns __attribute__((unused)),
		    const uint32_t *ids __attribute__((unused)), uint32_t count)
{
	return refusing && count ? -EBUSY : 0;
}

static void report(struct ktally_backend *backend, const uint32_t *ids, uint32_t count)
{
	int file = open("reading", O_RDONLY);
	char text[32] = "";

	/* An empty file is being written. */
	while (file >= 0 && !read(file, text, sizeof(text) - 1))
		usleep(1000);
	close(file);
	for (uint32_t i = 0; i < count; i++)
		push(backend, ids[i], strtoll(text, NULL, 10));
}

static void work(struct ktally_backend *backend)
{
	KTALLY_SPAN("mock", "submit");
	struct ktally_job job;

	ktally_add(ktally_backend_counter(backend, WORK), 100);
	ktally_job_submit(&job, backend, "step", ktally_job_id());
	ktally_job_begin(&job, 0);
	ktally_add(ktally_backend_counter(backend, WORK), 7);
	ktally_job_end(&job);
}

int main(int argc, char **argv)
{
	struct ktally_backend *backend = ktally_backend_register(&(struct ktally_backend_info){
		.name = "mock",
		.counters = counters,
		.nr_counters = NR_COUNTERS,
		.ops = &(struct ktally_backend_ops){ .activate = activate, .report = report },
	});

	if (!backend || argc != 2)
		errx(EXIT_FAILURE, "%s", backend ? "no mode" : ktally_error());
	alarm(LIFETIME_S);
	refusing = !strcmp(argv[1], "refuse");
	push(backend, PUSHED, 9);
	ktally_backend_dispatch(backend);
	if (!strcmp(argv[1], "work")) {
		work(backend);
		ktally_backend_unregister(backend);
		return EXIT_SUCCESS;
	}

	close(creat("ready", 0666));
	while (!ktally_backend_dispatch(backend))
		poll(&(struct pollfd){ ktally_backend_fd(backend), POLLIN, 0 }, 1, -1);
	errx(EXIT_FAILURE, "%s", ktally_error());
}
