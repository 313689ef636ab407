// SPDX-License-Identifier: GPL-2.0
/* Narrow registers on a device that has few slots or whose readings fail. */
#include <ktally/backend.h>

#include "recording.h"

static uint32_t reading, nr_reports;
static bool failing;

static int activate_one(struct ktally_backend *backend __attribute__((unused)),
			uint64_t period_ns __attribute__((unused)),
			const uint32_t *ids __attribute__((unused)), uint32_t count)
{
	return count > 1 ? -ENOSPC : 0;
}

static void report(struct ktally_backend *backend, const uint32_t *ids, uint32_t count)
{
	for (uint32_t i = 0; i < count && !__atomic_load_n(&failing, __ATOMIC_SEQ_CST); i++) {
		struct ktally_value value = { .id = ids[i] };

		value.value = __atomic_load_n(&reading, __ATOMIC_SEQ_CST);
		MUST(!ktally_backend_push(backend, 0, &value, 1));
	}
	__atomic_add_fetch(&nr_reports, 1, __ATOMIC_SEQ_CST);
}

static void *serve(void *backend)
{
	while (is_readable(ktally_backend_fd(backend), -1))
		MUST(!ktally_backend_dispatch(backend));
	return NULL;
}

static void start_device(uint32_t nr_counters, uint64_t max_period_ns)
{
	static const struct ktally_backend_counter rows[] = {
		{ 1, KTALLY_POLLED, 32, { "test", "first" } },
		{ 2, KTALLY_POLLED, 32, { "test", "second" } },
	};
	struct ktally_backend *backend = ktally_backend_register(&(struct ktally_backend_info){
		.name = "test", .counters = rows, .nr_counters = nr_counters,
		.max_period_ns = max_period_ns,
		.ops = &(struct ktally_backend_ops){ .activate = activate_one, .report = report },
	});
	pthread_t thread;

	MUST(backend && !pthread_create(&thread, NULL, serve, backend));
}

static void await_reports(uint32_t count)
{
	uint32_t goal = __atomic_load_n(&nr_reports, __ATOMIC_SEQ_CST) + count;

	AWAIT(__atomic_load_n(&nr_reports, __ATOMIC_SEQ_CST) >= goal);
}

TEST(a_device_with_one_slot_gives_the_counter_that_is_selected)
{
	struct recording capture;
	int fd = open_fresh();

	reading = 7;
	start_device(2, HOUR);
	start(&capture, fd, "test.second", 5 * MS, NULL);
	await_reports(2);
	finish(&capture);
	EXPECT_EQ(7, total_of(fd, "test.second"));
}

TEST(failed_readings_can_hide_a_wrap)
{
	struct ktally_cursor cursor;
	int fd = open_fresh();
	int64_t delta;

	start_device(1, 20 * MS);
	await_reports(1);
	ASSERT_EQ(0, ktally_cursor_init(&cursor, fd, "test.first"));
	__atomic_store_n(&failing, true, __ATOMIC_SEQ_CST);
	await_reports(6);
	__atomic_store_n(&reading, (uint32_t)6000000000, __ATOMIC_SEQ_CST);
	__atomic_store_n(&failing, false, __ATOMIC_SEQ_CST);
	await_reports(2);
	EXPECT_EQ(-1, ktally_cursor_delta(&cursor, &delta));
	EXPECT_TRUE(failed_with(EOVERFLOW, "may have wrapped"));
}

TEST_HARNESS_MAIN
