// SPDX-License-Identifier: GPL-2.0
/* A program that profiles itself. */
#include <dirent.h>

#include <ktally/profile.h>

#include "support.h"

static void make_spans(int count)
{
	for (int i = 0; i < count; i++)
		ktally_span_end(ktally_span_begin("test", "step"));
}

static uint64_t count_spans(const struct ktally_profile *profile)
{
	const struct ktally_stats_row *row = ktally_stats_row(ktally_profile_stats(profile), 0);

	return row ? row->times.count : 0;
}

static bool prints(struct ktally_profile *profile, const char *words)
{
	char text[4096] = "";
	FILE *out = fmemopen(text, sizeof(text) - 1, "w");

	MUST(!ktally_profile_print(profile, out));
	fclose(out);
	return strstr(text, words);
}

static int count_entries(const char *path)
{
	DIR *folder = opendir(path);
	int count = 0;

	MUST(folder);
	while (readdir(folder))
		count++;
	closedir(folder);
	return count - 2;
}

TEST(a_profile_has_what_lies_between_start_and_stop)
{
	close(open_fresh());
	for (int count = 5; count < 8; count++) {
		struct ktally_profile *profile;

		make_spans(100);
		profile = ktally_profile_start(0, 0);
		ASSERT_NE(NULL, profile);
		make_spans(count);
		EXPECT_EQ(1, count_entries("/proc/self/task"));
		EXPECT_EQ(-1, ktally_profile_print(profile, stdout));
		EXPECT_TRUE(failed_with(EBUSY, "stop the profile"));
		ASSERT_EQ(0, ktally_profile_stop(profile));
		make_spans(100);
		ASSERT_EQ(0, ktally_profile_stop(profile));
		EXPECT_EQ(count, count_spans(profile));
		EXPECT_EQ(-1, ktally_profile_print_json(profile, stdout));
		EXPECT_TRUE(failed_with(EINVAL, "KTALLY_PROFILE_JSON"));
		ktally_profile_free(profile);
	}
}

TEST(a_profile_says_what_it_lost_and_collecting_loses_nothing)
{
	struct ktally_profile *left, *collected;

	close(open_fresh());
	left = ktally_profile_start(0, 16 << 10);
	collected = ktally_profile_start(0, 256 << 10);
	ASSERT_TRUE(left && collected);
	for (int i = 0; i < 10; i++) {
		struct ktally_profile *flusher = ktally_profile_start(0, KTALLY_MIN_RING_SIZE);

		make_spans(2000);
		/* A stop drains this thread's ring, however late the module's worker is. */
		MUST(flusher && !ktally_profile_stop(flusher));
		ktally_profile_free(flusher);
		ASSERT_EQ(0, ktally_profile_collect(collected));
	}
	ASSERT_EQ(0, ktally_profile_stop(left) || ktally_profile_stop(collected));
	EXPECT_EQ(20000, count_spans(collected));
	EXPECT_FALSE(prints(collected, "Note"));
	EXPECT_EQ(20000, count_spans(left) + ktally_profile_loss(left)->lost_spans);
	EXPECT_TRUE(prints(left, "spans lost to a full ring"));
}

TEST(incomplete_json_is_printed_and_is_an_error)
{
	struct ktally_profile *profile;
	size_t size;
	char *text;
	FILE *out = open_memstream(&text, &size);

	close(open_fresh());
	profile = ktally_profile_start(KTALLY_PROFILE_JSON, 64 << 10);
	ASSERT_TRUE(profile && out);
	make_spans(5000);
	ASSERT_EQ(0, ktally_profile_stop(profile));
	EXPECT_EQ(-1, ktally_profile_print_json(profile, out));
	EXPECT_TRUE(failed_with(ENOBUFS, "incomplete; spans lost to a full ring"));
	fclose(out);
	EXPECT_NE(NULL, strstr(text, "Wall clock time"));
	free(text);
}

TEST(a_profile_says_that_root_ended_it)
{
	int fd = open_fresh();
	struct ktally_profile *profile = ktally_profile_start(0, 0);

	ASSERT_NE(NULL, profile);
	make_spans(3);
	ASSERT_EQ(0, ktally_reset(fd));
	ASSERT_EQ(0, ktally_profile_stop(profile));
	EXPECT_EQ(3, count_spans(profile));
	EXPECT_TRUE(prints(profile, "ended the profile early"));
}

TEST_HARNESS_MAIN
