/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A backend that a test steers through shared memory. The two APIs have the same
 * names, so this one text is both a driver (ktally_mock.c) and a process.
 * The includer has included its API, and defines the two functions declared below.
 */
#ifndef KTALLY_SELFTESTS_MOCK_BACKEND_H
#define KTALLY_SELFTESTS_MOCK_BACKEND_H

enum mock_id { HITS = 10, CYCLES = 20, LEVEL = 21, BYTES = 30, WORK = 40 };

#define MOCK_BIT(id)	(1ULL << (id))
#define MOCK_CORES	3

enum mock_order {
	ORDER_REGISTER, ORDER_REGISTER_BADLY, ORDER_UNREGISTER, ORDER_ADD, ORDER_PUSH, ORDER_STATUS,
	ORDER_STATUS_GLOBAL, ORDER_ACTIVE, ORDER_PROFILING, ORDER_SUBMIT, ORDER_BEGIN, ORDER_END,
};

struct mock {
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

#define MOCK_GET(field)	__atomic_load_n(&(field), __ATOMIC_ACQUIRE)
#define MOCK_SET(field, to)	__atomic_store_n(&(field), to, __ATOMIC_RELEASE)

static void mock_nap(void);
static bool mock_failed(const struct ktally_backend *registered);

static __u64 mock_bits(const __u32 *ids, __u32 count)
{
	__u64 bits = 0;

	while (count--)
		bits |= MOCK_BIT(ids[count]);
	return bits;
}

static void mock_enable(struct ktally_backend *backend, bool on)
{
	MOCK_SET(((struct mock *)ktally_backend_data(backend))->enabled, on);
}

static void mock_timeline(struct ktally_backend *backend, bool on)
{
	MOCK_SET(((struct mock *)ktally_backend_data(backend))->timeline, on);
}

static int mock_activate(struct ktally_backend *backend, uint64_t period_ns, const __u32 *ids,
			 __u32 count)
{
	struct mock *mock = ktally_backend_data(backend);

	if (MOCK_GET(mock->refuses_all) && count)
		return -(int)mock->refusal;
	if (MOCK_GET(mock->refusal) && (mock_bits(ids, count) & MOCK_BIT(LEVEL)))
		return -(int)mock->refusal;
	MOCK_SET(mock->period_ns, period_ns);
	MOCK_SET(mock->active, mock_bits(ids, count));
	MOCK_SET(mock->activations, mock->activations + 1);
	return 0;
}

static void mock_report(struct ktally_backend *backend, const __u32 *ids, __u32 count)
{
	struct mock *mock = ktally_backend_data(backend);
	struct ktally_value values[2] = { { 0 } };

	while (MOCK_GET(mock->stalled))
		mock_nap();
	for (__u32 i = 0; i < count; i++) {
		values[i].id = ids[i];
		values[i].value = ids[i] == CYCLES ? (__s64)(MOCK_GET(mock->cycles) & 0xffff) :
						     MOCK_GET(mock->level);
	}
	ktally_backend_push(backend, 0, values, count);
	MOCK_SET(mock->reported, mock_bits(ids, count));
	MOCK_SET(mock->reports, mock->reports + 1);
}

static struct ktally_backend *mock_register(struct mock *mock, bool badly)
{
	static const struct ktally_backend_ops ops = {
		mock_enable, mock_activate, mock_report, mock_timeline
	};
	static const struct ktally_backend_group groups[] = {
		{ KTALLY_GROUP_DEVICE, "unit", MOCK_CORES }, { KTALLY_GROUP_SET, "bus", 2 },
	};
	const struct ktally_backend_counter counters[] = {
		{ WORK, KTALLY_PUSHED, 0,
		  { .category = "mock", .name = "Work", .device = "unit",
		    .cores = MOCK_CORES } },
		{ HITS, KTALLY_INLINE, 0, { .category = "mock", .name = "Hits" } },
		{ CYCLES, KTALLY_POLLED, mock->cycle_bits,
		  { .category = "mock", .name = "Cycles" } },
		{ LEVEL, KTALLY_POLLED, 0,
		  { .category = "mock", .name = "Level", .kind = KTALLY_GAUGE } },
		{ BYTES, KTALLY_PUSHED, 32, { .category = "mock", .name = "Bytes" } },
		/* Only in a bad table: its id is that of a core of the first row. */
		{ WORK + 2, KTALLY_PUSHED, 0, { .category = "mock", .name = "Clash" } },
	};
	const struct ktally_backend_info info = {
		.name = "mock", .counters = counters, .nr_counters = 5 + badly,
		.groups = groups, .nr_groups = 2, .max_period_ns = mock->max_period_ns,
		.min_period_ns = mock->min_period_ns, .ops = &ops, .data = mock,
	};

	return ktally_backend_register(&info);
}

/* Carry out the order. *@backend is NULL while there is none. */
static __s64 mock_obey(struct mock *mock, struct ktally_backend **backend)
{
	struct ktally_value value = { mock->id, mock->flags, mock->value };
	static struct ktally_job job;
	__u32 ids[8];

	switch (mock->order) {
	case ORDER_REGISTER:
	case ORDER_REGISTER_BADLY:
		*backend = mock_register(mock, mock->order == ORDER_REGISTER_BADLY);
		return mock_failed(*backend) ? -1 : 0;
	case ORDER_UNREGISTER:
		ktally_backend_unregister(*backend);
		*backend = NULL;
		return 0;
	case ORDER_ADD:
		ktally_add(ktally_backend_counter(*backend, value.id), value.value);
		return ktally_read(ktally_backend_counter(*backend, value.id));
	case ORDER_PUSH:
		return ktally_backend_push(*backend, mock->time, &value, 1);
	case ORDER_STATUS:
		return ktally_backend_status(*backend, value.id, &mock->status);
	case ORDER_STATUS_GLOBAL:
		return ktally_backend_status_global(*backend, value.id, &mock->status);
	case ORDER_ACTIVE:
		return mock_bits(ids, ktally_backend_active(*backend, ids, 8));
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
