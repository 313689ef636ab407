// SPDX-License-Identifier: GPL-2.0
/* A device that takes part in system sleep, and counts the callbacks that it gets meanwhile. */
#include <linux/delay.h>
#include <linux/ktally.h>
#include <linux/module.h>
#include <linux/platform_device.h>

/* Long enough for many polls. */
#define TRANSITION_MS 200

static unsigned int calls, calls_while_suspended, suspends;
module_param(calls, uint, 0444);
module_param(calls_while_suspended, uint, 0444);
module_param(suspends, uint, 0444);

static struct ktally_backend *registered;
static struct platform_device *device;
static bool suspended;

static void count_call(void)
{
	calls++;
	calls_while_suspended += READ_ONCE(suspended);
}

static void pm_test_switch(struct ktally_backend *backend, bool on)
{
	count_call();
}

static int pm_test_activate(struct ktally_backend *backend, u64 period_ns, const u32 *ids,
			    u32 count)
{
	count_call();
	return 0;
}

static void pm_test_report(struct ktally_backend *backend, const u32 *ids, u32 count)
{
	count_call();
	while (count--)
		ktally_backend_push(backend, 0, &(struct ktally_value){ ids[count], 0, calls }, 1);
}

/* These two are the first and the last callbacks that a device gets around a sleep. */
static int pm_test_prepare(struct device *dev)
{
	WRITE_ONCE(suspended, true);
	suspends++;
	msleep(TRANSITION_MS);
	return 0;
}

static void pm_test_complete(struct device *dev)
{
	msleep(TRANSITION_MS);
	WRITE_ONCE(suspended, false);
}

static const struct dev_pm_ops pm_test_pm_ops = {
	.prepare = pm_test_prepare, .complete = pm_test_complete,
};

static struct platform_driver driver = {
	.driver = { .name = KBUILD_MODNAME, .pm = &pm_test_pm_ops },
};

static int pm_test_probe(struct platform_device *probed)
{
	static const struct ktally_backend_ops ops = {
		pm_test_switch, pm_test_activate, pm_test_report, pm_test_switch
	};
	/* The narrow one is polled even when no capture selects it. */
	static const struct ktally_backend_counter counters[] = {
		{ 0, KTALLY_POLLED, 0, { .category = "pm", .name = "Wide" } },
		{ 1, KTALLY_POLLED, 16, { .category = "pm", .name = "Narrow" } },
	};

	registered = ktally_backend_register(&(struct ktally_backend_info){
		.name = "pm", .counters = counters, .nr_counters = ARRAY_SIZE(counters),
		.max_period_ns = 20 * NSEC_PER_MSEC, .ops = &ops,
	});
	return PTR_ERR_OR_ZERO(registered);
}

static int __init pm_test_init(void)
{
	device = platform_create_bundle(&driver, pm_test_probe, NULL, 0, NULL, 0);
	return PTR_ERR_OR_ZERO(device);
}

static void __exit pm_test_exit(void)
{
	ktally_backend_unregister(registered);
	platform_device_unregister(device);
	platform_driver_unregister(&driver);
}

module_init(pm_test_init);
module_exit(pm_test_exit);

MODULE_DESCRIPTION("A device with power management, for ktally's selftests");
MODULE_LICENSE("GPL");
