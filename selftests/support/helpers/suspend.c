// SPDX-License-Identifier: GPL-2.0
/*
 * Suspends a test guest during a capture, and writes what the capture saw to the kernel's log.
 * The guest's shared folders do not survive a suspend, so this program then ends the guest.
 */
#include <sys/reboot.h>

#include "files.h"
#include "resident.h"
#include "stamps.h"

#define NR_STAMPS 20

/* The best of a few tries, since a guest can stall between the two readings. */
static int64_t slept_ns(void)
{
	int64_t best = INT64_MIN;

	for (int i = 0; i < 10; i++) {
		int64_t slept = clock_ns(CLOCK_BOOTTIME);

		slept -= now_ns();
		best = MAX(best, slept);
	}
	return best;
}

static void report(const char *name, int64_t value)
{
	char line[128];

	snprintf(line, sizeof(line), "<0>suspend_test: %s %lld\n", name, (long long)value);
	write_file("/dev/kmsg", line);
}

int main(void)
{
	struct stamp stamps[2 * NR_STAMPS];
	int64_t slept = slept_ns();
	struct recording capture;
	uint64_t worst = 0;
	char host[64];

	if (gethostname(host, sizeof(host)) || strcmp(host, "ktally-guest"))
		errx(1, "this program reboots the machine, so it runs only in a test guest");
	start_tracing(&capture, open_fresh());
	write_file("/sys/power/sync_on_suspend", "0");
	write_file("/sys/class/rtc/rtc0/wakealarm", "+5");
	stamp_every(MS, stamps, NR_STAMPS);
	write_file("/sys/power/state", "mem");
	stamp_every(MS, stamps + NR_STAMPS, NR_STAMPS);
	finish(&capture);

	for (size_t i = 0; i < ARRAY_SIZE(stamps); i++)
		worst = MAX(worst, error_of(&capture, stamps, i));
	report("slept_ns", slept_ns() - slept);
	report("suspends", capture.causes.suspends);
	report("suspended_ns", capture.causes.suspended_ns);
	report("before_ns", stamps[NR_STAMPS - 1].after);
	report("mark_ns", capture.first_loss_time);
	report("after_ns", stamps[NR_STAMPS].before);
	report("worst_stamp_error_ns", worst);
	return reboot(RB_AUTOBOOT);
}
