/* SPDX-License-Identifier: GPL-2.0 */
/* A user who floods the module, and what a bystander feels of it. For guests with --icount. */
#ifndef KTALLY_SELFTESTS_SPAN_FLOOD_H
#define KTALLY_SELFTESTS_SPAN_FLOOD_H

#include <sys/param.h>

#include "prefault.h"
#include "raw.h"

#define MOST_CAPTURES 64

/* A flight recorder never fills, so the module copies everything to each. */
static inline int start_recorder(int fd, const char *pattern, uint64_t period_ns)
{
	int capture = ktally_capture_open(fd, OPTIONS(.flags = KTALLY_CAPTURE_SPANS |
							KTALLY_CAPTURE_FLIGHT, .ring_size = 1));

	MUST(capture >= 0 && !select_one(capture, pattern, period_ns) &&
	     !ktally_capture_start(capture));
	return capture;
}

/* A process that keeps the rings full and the doorbell ringing, at next to no cost to itself. */
static inline pid_t flood(int fd, const struct thread_ring *rings, size_t count)
{
	pid_t pid = must_fork();

	if (pid)
		return pid;
	for (;;) {
		for (size_t i = 0; i < count; i++)
			fill_thread_ring(&rings[i]);
		MUST(!ioctl(fd, KTALLY_IOC_DOORBELL, BARE_REQUEST(0)));
		usleep(5000);
	}
}

/* The percentage of the only CPU that goes to a task which gives way to every other. */
static inline int spare_percent(uint64_t duration_ns)
{
	uint64_t start = now_ns(), last = start, had = 0;

	MUST(!setpriority(PRIO_PROCESS, 0, 19));
	while (last - start < duration_ns) {
		uint64_t now;

		/* Reading the clock is expensive to emulate. */
		for (volatile int spin = 0; spin < 150; spin++)
			;
		now = now_ns();
		had += now - last < 2 * US ? now - last : 0;
		last = now;
	}
	MUST(!setpriority(PRIO_PROCESS, 0, 0));
	return 100 * had / (last - start);
}

/* Sleep for a millisecond and then take the module's lock. Keep the worst delay of both. */
static inline void probe_lock(int fd, uint64_t *worst_ns)
{
	uint64_t due = now_ns() + MS;

	usleep(1000);
	total_of(fd, "armnn_runtime.network_loads");
	due = now_ns() - due;
	*worst_ns = MAX(*worst_ns, due);
}

/* The worst delay for as long as @pid lives, which must end well. */
static inline uint64_t worst_delay_during(int fd, pid_t pid)
{
	uint64_t worst_ns = 0;
	int status = 0;

	do {
		probe_lock(fd, &worst_ns);
	} while (!waitpid(pid, &status, WNOHANG));
	MUST(!status);
	return worst_ns;
}

#endif
