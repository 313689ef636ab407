// SPDX-License-Identifier: GPL-2.0
/* Programs that were built with shorter or longer structs than the library's. */
#include <ktally/backend.h>

#include "support.h"

#define LONGER(type) struct { struct type known; uint64_t added; }

TEST(a_member_that_the_program_lacks_is_not_read)
{
	struct ktally_counter_info info = { .category = "test", .name = "a", .key = "not.read" };
	const size_t size = offsetof(struct ktally_counter_info, key);
	int fd = open_fresh();

	ktally_inc(ktally_counter_register_sized(&info, size));
	EXPECT_EQ(0, ktally_define_sized(fd, &info, NULL, size));
	EXPECT_EQ(1, total_of(fd, "test.a"));
	EXPECT_EQ(NULL, ktally_lookup(fd, "not.read"));
}

TEST(a_later_member_must_be_zero)
{
	LONGER(ktally_counter_info) info = { { .category = "test", .name = "a" }, 1 };
	LONGER(ktally_capture_options) options = { { .ring_size = 1 << 20 }, 1 };
	LONGER(ktally_selection) selection = { { .period_ns = MS }, 1 };
	int fd = open_fresh(), capture;
	struct ktally_status status;

	EXPECT_EQ(NULL, ktally_counter_register_sized(&info.known, sizeof(info)));
	EXPECT_TRUE(failed_with(E2BIG, "newer libktally"));
	EXPECT_EQ(-1, ktally_define_sized(fd, &info.known, NULL, sizeof(info)));
	EXPECT_EQ(NULL, ktally_lookup(fd, "test.a"));
	info.added = 0;
	EXPECT_NE(NULL, ktally_counter_register_sized(&info.known, sizeof(info)));

	EXPECT_EQ(-1, ktally_capture_open_sized(fd, &options.known, sizeof(options)));
	options.added = 0;
	capture = ktally_capture_open_sized(fd, &options.known, sizeof(options));
	ASSERT_EQ(0, ktally_capture_status(capture, &status));
	EXPECT_EQ(1 << 20, status.ring_size);

	EXPECT_EQ(-1, ktally_capture_select_sized(capture, &selection.known, sizeof(selection)));
	selection.added = 0;
	EXPECT_EQ(0, ktally_capture_select_sized(capture, &selection.known, sizeof(selection)));
	EXPECT_EQ(MS, selection.known.period_ns);
}

TEST(a_backends_table_has_the_programs_row_size)
{
	LONGER(ktally_backend_counter) rows[] = {
		{ { .id = 1, .info = { .category = "test", .name = "a" } }, 0 },
		{ { .id = 2, .info = { .category = "test", .name = "b" } }, 1 },
	};
	const struct ktally_backend_info info = { "longer", &rows->known, ARRAY_SIZE(rows) };
	struct ktally_backend *backend;
	int fd = open_fresh();

	EXPECT_EQ(NULL, ktally_backend_register_sized(&info, sizeof(info), 0, sizeof(*rows), 0));
	EXPECT_TRUE(failed_with(E2BIG, "newer libktally"));
	rows[1].added = 0;
	backend = ktally_backend_register_sized(&info, sizeof(info), 0, sizeof(*rows), 0);
	ktally_add(ktally_backend_counter(backend, 2), 5);
	EXPECT_EQ(5, total_of(fd, "test.b"));
	ktally_backend_unregister(backend);
}

/* The parentheses keep the macros out. Each call is given the last member that 0.1.0 had. */
TEST(the_plain_functions_take_the_whole_structs_of_the_first_release)
{
	const struct ktally_backend_counter rows[] = {
		{ .id = 1, .info = { .category = "test", .name = "a", .key = "own.a" } },
		{ .id = 2, .info = { .category = "test", .name = "b", .key = "own.b" } },
	};
	struct ktally_backend_info info = { "plain", rows, ARRAY_SIZE(rows), .flags = ~0U };
	const struct ktally_capture_options options = { KTALLY_CAPTURE_TREE, .pid = getpid() };
	struct ktally_selection selection = { HOUR, (const char *[]){ "own.*" }, 1 };
	int fd = open_fresh();

	EXPECT_EQ(0, (ktally_define)(fd, &rows[0].info, NULL));
	EXPECT_EQ(0, total_of(fd, "own.a"));
	EXPECT_EQ(NULL, (ktally_backend_register)(&info));
	info.flags = 0;
	ktally_backend_unregister((ktally_backend_register)(&info));
	EXPECT_EQ(0, total_of(fd, "own.b"));
	ktally_inc((ktally_counter_register)(&rows[1].info));
	EXPECT_EQ(1, total_of(fd, "own.b"));
	EXPECT_EQ(0, (ktally_capture_select)((ktally_capture_open)(fd, &options), &selection));
	EXPECT_EQ(2, selection.nr_ids);
}

TEST_HARNESS_MAIN
