// SPDX-License-Identifier: GPL-2.0
/*
 * Suspends a test guest during a capture, and writes what the capture saw to the kernel's log.
 * The guest's shared folders do not survive a suspend, so this program then ends the guest.
 */
#include <sys/reboot.h>

#include "files.h"
#include "prefault.h"
#include "stamps.h"
#include "test_driver.h"

#define NR_STAMPS 20
#define DRIVER "/sys/module/ktally_pm_test/parameters/"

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

/* Whether both the timer and the driver's readings go on, within ten seconds. */
static bool carries_on(struct recording *capture)
{
	uint64_t since = now_ns();

	while (now_ns() - since < 10000 * MS) {
		usleep(10000);
		drain(capture);
		if (capture->last_sample_time > since && capture->last_report_time > since)
			return true;
	}
	return false;
}

int main(void)
{
	struct stamp stamps[2 * NR_STAMPS];
	int64_t slept = slept_ns();
	struct recording capture, polling;
	uint64_t worst = 0;
	char host[64];
	int fd;

	if (gethostname(host, sizeof(host)) || strcmp(host, "ktally-guest"))
		errx(1, "this program reboots the machine, so it runs only in a test guest");
	fd = open_fresh();
	MUST(!chdir(getenv("KTALLY_MODULES") ?: "."));
	load_module("ktally_pm_test", "");
	must_define(fd, "hits");
	start(&polling, fd, "*", 10 * MS, NULL);
	start_tracing(&capture, fd);
	report("sampled_before", carries_on(&polling));
	write_file("/sys/power/sync_on_suspend", "0");
	write_file("/sys/class/rtc/rtc0/wakealarm", "+5");
	stamp_every(MS, stamps, NR_STAMPS);
	write_file("/sys/power/state", "mem");
	stamp_every(MS, stamps + NR_STAMPS, NR_STAMPS);
	finish(&capture);
	report("sampled_after", carries_on(&polling));
	report("device_suspends", number_in(DRIVER "suspends"));
	report("calls", number_in(DRIVER "calls"));
	report("calls_while_suspended", number_in(DRIVER "calls_while_suspended"));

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
