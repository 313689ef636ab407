/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A backend that a test steers through shared memory. The two APIs have the same
 * names, so this one text is both a driver (ktally_puppet.c) and a process.
 * The includer has included its API, and defines the two functions declared below.
 */
#ifndef KTALLY_SELFTESTS_PUPPET_H
#define KTALLY_SELFTESTS_PUPPET_H

enum puppet_id { HITS = 10, CYCLES = 20, LEVEL = 21, BYTES = 30, WORK = 40 };

#define PUPPET_BIT(id)	(1ULL << (id))
#define PUPPET_CORES	3

enum puppet_order {
	ORDER_REGISTER, ORDER_REGISTER_BADLY, ORDER_UNREGISTER, ORDER_ADD, ORDER_PUSH, ORDER_STATUS,
	ORDER_STATUS_GLOBAL, ORDER_ACTIVE, ORDER_PROFILING, ORDER_SUBMIT, ORDER_BEGIN, ORDER_END,
};

struct puppet {
	/* The test writes these. */
	__u64 cycles;			/* the hardware: only 16 bits of it are read */
	__s64 level;
	__u64 min_period_ns, max_period_ns;
	__u32 cycle_bits;		/* 0, or up to 16 to have ktally watch for wraps */
	__u32 padding;
	__u32 refusal;
	__u32 stalled;
	__u32 order, id;
	__u32 flags, refuses_all;	/* the first is for ORDER_PUSH */
	__s64 value;
	__u64 time;

	/* The backend writes these. */
	__u64 period_ns, active, reported;	/* the last two have a bit for each id */
	__u32 enabled, timeline, reports, activations;
	__s64 result;
	struct ktally_counter_status status;
};

#define PUPPET_GET(field)	__atomic_load_n(&(field), __ATOMIC_ACQUIRE)
#define PUPPET_SET(field, to)	__atomic_store_n(&(field), to, __ATOMIC_RELEASE)

static void puppet_nap(void);
static bool puppet_failed(const struct ktally_backend *registered);

static __u64 puppet_bits(const __u32 *ids, __u32 count)
{
	__u64 bits = 0;

	while (count--)
		bits |= PUPPET_BIT(ids[count]);
	return bits;
}

static void puppet_enable(struct ktally_backend *backend, bool on)
{
	PUPPET_SET(((struct puppet *)ktally_backend_data(backend))->enabled, on);
}

static void puppet_timeline(struct ktally_backend *backend, bool on)
{
	PUPPET_SET(((struct puppet *)ktally_backend_data(backend))->timeline, on);
}

static int puppet_activate(struct ktally_backend *backend, uint64_t period_ns, const __u32 *ids,
			   __u32 count)
{
	struct puppet *puppet = ktally_backend_data(backend);

	if (PUPPET_GET(puppet->refuses_all) && count)
		return -(int)puppet->refusal;
	if (PUPPET_GET(puppet->refusal) && (puppet_bits(ids, count) & PUPPET_BIT(LEVEL)))
		return -(int)puppet->refusal;
	PUPPET_SET(puppet->period_ns, period_ns);
	PUPPET_SET(puppet->active, puppet_bits(ids, count));
	PUPPET_SET(puppet->activations, puppet->activations + 1);
	return 0;
}

static void puppet_report(struct ktally_backend *backend, const __u32 *ids, __u32 count)
{
	struct puppet *puppet = ktally_backend_data(backend);
	struct ktally_value values[2] = { { 0 } };

	while (PUPPET_GET(puppet->stalled))
		puppet_nap();
	for (__u32 i = 0; i < count; i++) {
		values[i].id = ids[i];
		values[i].value = ids[i] == CYCLES ? (__s64)(PUPPET_GET(puppet->cycles) & 0xffff) :
						     PUPPET_GET(puppet->level);
	}
	ktally_backend_push(backend, 0, values, count);
	PUPPET_SET(puppet->reported, puppet_bits(ids, count));
	PUPPET_SET(puppet->reports, puppet->reports + 1);
}

static struct ktally_backend *puppet_register(struct puppet *puppet, bool badly)
{
	static const struct ktally_backend_ops ops = {
		puppet_enable, puppet_activate, puppet_report, puppet_timeline
	};
	static const struct ktally_backend_group groups[] = {
		{ KTALLY_GROUP_DEVICE, "unit", PUPPET_CORES }, { KTALLY_GROUP_SET, "bus", 2 },
	};
	const struct ktally_backend_counter counters[] = {
		{ WORK, KTALLY_PUSHED, 0,
		  { .category = "puppet", .name = "Work", .device = "unit",
		    .cores = PUPPET_CORES } },
		{ HITS, KTALLY_INLINE, 0, { .category = "puppet", .name = "Hits" } },
		{ CYCLES, KTALLY_POLLED, puppet->cycle_bits,
		  { .category = "puppet", .name = "Cycles" } },
		{ LEVEL, KTALLY_POLLED, 0,
		  { .category = "puppet", .name = "Level", .kind = KTALLY_GAUGE } },
		{ BYTES, KTALLY_PUSHED, 32, { .category = "puppet", .name = "Bytes" } },
		/* Only in a bad table: its id is that of a core of the first row. */
		{ WORK + 2, KTALLY_PUSHED, 0, { .category = "puppet", .name = "Clash" } },
	};
	const struct ktally_backend_info info = {
		.name = "puppet", .counters = counters, .nr_counters = 5 + badly,
		.groups = groups, .nr_groups = 2, .max_period_ns = puppet->max_period_ns,
		.min_period_ns = puppet->min_period_ns, .ops = &ops, .data = puppet,
	};

	return ktally_backend_register(&info);
}

/* Carry out the order. *@backend is NULL while there is none. */
static __s64 puppet_obey(struct puppet *puppet, struct ktally_backend **backend)
{
	struct ktally_value value = { puppet->id, puppet->flags, puppet->value };
	static struct ktally_job job;
	__u32 ids[8];

	switch (puppet->order) {
	case ORDER_REGISTER:
	case ORDER_REGISTER_BADLY:
		*backend = puppet_register(puppet, puppet->order == ORDER_REGISTER_BADLY);
		return puppet_failed(*backend) ? -1 : 0;
	case ORDER_UNREGISTER:
		ktally_backend_unregister(*backend);
		*backend = NULL;
		return 0;
	case ORDER_ADD:
		ktally_add(ktally_backend_counter(*backend, value.id), value.value);
		return ktally_read(ktally_backend_counter(*backend, value.id));
	case ORDER_PUSH:
		return ktally_backend_push(*backend, puppet->time, &value, 1);
	case ORDER_STATUS:
		return ktally_backend_status(*backend, value.id, &puppet->status);
	case ORDER_STATUS_GLOBAL:
		return ktally_backend_status_global(*backend, value.id, &puppet->status);
	case ORDER_ACTIVE:
		return puppet_bits(ids, ktally_backend_active(*backend, ids, 8));
	case ORDER_PROFILING:
		return ktally_backend_profiling(*backend);
	case ORDER_SUBMIT:
		ktally_job_submit(&job, *backend, "conv", value.value);
		return 0;
	case ORDER_BEGIN:
		ktally_job_begin(&job, value.id);
		return 0;
	default:
		ktally_job_end(&job);
		return 0;
	}
}

#endif
