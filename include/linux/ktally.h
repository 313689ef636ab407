/* SPDX-License-Identifier: GPL-2.0 */
/* ktally for drivers. */
#ifndef _LINUX_KTALLY_H
#define _LINUX_KTALLY_H

#include <uapi/linux/ktally.h>

#ifdef __KERNEL__

#include <linux/atomic.h>
#include <linux/err.h>
#include <linux/percpu.h>

enum ktally_kind {
	KTALLY_COUNTER = KTALLY_KIND_COUNTER,
	KTALLY_GAUGE = KTALLY_KIND_GAUGE,
};

enum ktally_interpolation {
	KTALLY_LINEAR = KTALLY_INTERPOLATION_LINEAR,
	KTALLY_STEP = KTALLY_INTERPOLATION_STEP,
};

struct ktally_fraction {
	s32 numerator;
	u32 denominator;
};

/**
 * struct ktally_counter_info - a counter's definition
 * @category: what it belongs to; required
 * @name: free UTF-8 text; required
 * @description: free UTF-8 text, which may have several lines
 * @units: such as "cycles" or "B/s"
 * @kind: a counter accumulates; a gauge is a level that leaves with its driver
 * @interpolation: how a viewer joins two samples
 * @multiplier: turns a value into @units; 1 unless given
 * @device: the device that it counts on
 * @cores: above 1, there is an instance for each core
 * @set: the counter set that it belongs to
 * @key: replaces the key that the names give, category[.device].name
 * @public: show it to readers without CAP_PERFMON
 */
struct ktally_counter_info {
	const char *category;
	const char *name;
	const char *description;
	const char *units;
	enum ktally_kind kind;
	enum ktally_interpolation interpolation;
	struct ktally_fraction multiplier;
	const char *device;
	u32 cores;
	const char *set;
	const char *key;
	bool public;
};

/* A driver's share of a counter. The fields are private. */
struct ktally_counter {
	atomic64_t __percpu *cells;	/* NULL for a gauge */
	atomic64_t base;		/* a gauge's level, or what ktally_set() moves */
};

/**
 * ktally_counter_register() - define a counter, or join another driver's equal one
 * @info: the definition; its strings are copied
 *
 * A definition that a process made under the same key gives way.
 *
 * Context: may sleep.
 * Return: the counter (core 0 of a per-core one), or an ERR_PTR() with the
 * reason in the kernel log. Every call below accepts an error or NULL and does
 * nothing, so a driver can go on without its counter.
 */
struct ktally_counter *ktally_counter_register(const struct ktally_counter_info *info);

/**
 * ktally_counter_unregister() - leave a counter, with all its cores
 * @counter: no longer in use by any of the driver's code
 *
 * The counts stay in the total.
 *
 * Context: may sleep.
 */
void ktally_counter_unregister(struct ktally_counter *counter);

/* Add an empty category, or state the size of a device or a set. May sleep. */
int ktally_group_register(enum ktally_group_type type, const char *name, u32 size);

/* The rest are legal in any context. */

/* One core's instance of a per-core counter, or NULL. */
struct ktally_counter *ktally_counter_core(struct ktally_counter *counter, u32 core);

static inline void ktally_add(struct ktally_counter *counter, s64 amount)
{
	if (IS_ERR_OR_NULL(counter))
		return;
	if (!counter->cells)
		atomic64_add(amount, &counter->base);
	else if (IS_ENABLED(CONFIG_64BIT))
		this_cpu_add(counter->cells->counter, amount);
	else	/* There, another CPU could read half of a this_cpu_add(). */
		atomic64_add(amount, raw_cpu_ptr(counter->cells));
}

static inline void ktally_sub(struct ktally_counter *counter, s64 amount)
{
	ktally_add(counter, -amount);
}

static inline void ktally_inc(struct ktally_counter *counter)
{
	ktally_add(counter, 1);
}

/* Set and read this registration's share. */
void ktally_set(struct ktally_counter *counter, s64 value);
s64 ktally_read(const struct ktally_counter *counter);

#endif /* __KERNEL__ */
#endif /* _LINUX_KTALLY_H */
