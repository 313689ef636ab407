// SPDX-License-Identifier: GPL-2.0
/* A driver for the selftests. It counts through the driver API as it loads. */
#include <linux/hrtimer.h>
#include <linux/ktally.h>
#include <linux/module.h>
#include <linux/smp.h>

#define CORES 3

static unsigned int adds;
module_param(adds, uint, 0444);
MODULE_PARM_DESC(adds, "Adds to testdrv.races that the loading task makes under timer interrupts");

static bool racy;
module_param(racy, bool, 0444);
MODULE_PARM_DESC(racy, "Make those adds with a read and a set, which must lose counts");

static struct ktally_counter *jobs, *jobs_again, *secrets, *depth, *busy, *races, *interrupts;
static struct hrtimer timer;

static void add_on_this_cpu(void *counter)
{
	ktally_add(counter, 10);
}

static enum hrtimer_restart add_in_interrupt(struct hrtimer *expired)
{
	ktally_inc(races);
	ktally_inc(interrupts);
	hrtimer_forward_now(expired, 20 * NSEC_PER_USEC);
	return HRTIMER_RESTART;
}

static void race_with_interrupts(void)
{
	hrtimer_setup(&timer, add_in_interrupt, CLOCK_MONOTONIC, HRTIMER_MODE_REL_PINNED_HARD);
	hrtimer_start(&timer, 0, HRTIMER_MODE_REL_PINNED_HARD);
	for (unsigned int i = 0; i < adds; i++) {
		if (racy)
			ktally_set(races, ktally_read(races) + 1);
		else
			ktally_inc(races);
	}
	hrtimer_cancel(&timer);
}

#define REGISTER(...) \
	ktally_counter_register(&(struct ktally_counter_info){ .category = "testdrv", __VA_ARGS__ })

static int __init ktally_test_init(void)
{
	struct ktally_counter *refused = REGISTER(.name = "");
	int err = ktally_group_register(KTALLY_GROUP_DEVICE, "npu", CORES);

	/* A driver need not check: an error is as good as a counter that counts nothing. */
	ktally_inc(refused);
	ktally_set(refused, 1);
	ktally_counter_unregister(refused);
	if (err || PTR_ERR(refused) != -EINVAL || ktally_read(refused) ||
	    ktally_counter_core(refused, 0))
		return err ?: -EBADE;

	jobs = REGISTER(.name = "Jobs", .units = "jobs", .public = true);
	jobs_again = REGISTER(.name = "Jobs", .public = true);
	secrets = REGISTER(.name = "Secrets", .set = "vault");
	depth = REGISTER(.name = "Depth", .kind = KTALLY_GAUGE, .public = true);
	busy = REGISTER(.name = "Busy", .device = "npu", .cores = CORES, .public = true);
	races = REGISTER(.name = "Races");
	interrupts = REGISTER(.name = "Interrupts");

	on_each_cpu(add_on_this_cpu, jobs, true);
	ktally_sub(jobs, 3);
	ktally_inc(jobs_again);
	ktally_add(secrets, 100);
	ktally_set(secrets, 6);
	ktally_inc(secrets);
	ktally_set(depth, 40);
	ktally_add(depth, 2);
	for (u32 core = 0; core <= CORES; core++)
		ktally_add(ktally_counter_core(busy, core), 100 + core);
	if (adds)
		race_with_interrupts();
	return 0;
}

static void __exit ktally_test_exit(void)
{
	ktally_counter_unregister(interrupts);
	ktally_counter_unregister(races);
	ktally_counter_unregister(busy);
	ktally_counter_unregister(depth);
	ktally_counter_unregister(secrets);
	ktally_counter_unregister(jobs_again);
	ktally_counter_unregister(jobs);
}

module_init(ktally_test_init);
module_exit(ktally_test_exit);

MODULE_DESCRIPTION("A driver for ktally's selftests");
MODULE_LICENSE("GPL");
