// SPDX-License-Identifier: GPL-2.0
/* Races, each with a control that must go wrong. Under --icount any instruction can be hit. */
#include "recording.h"
#include "test_driver.h"

#define WITHOUT_LIBC_RSEQ "GLIBC_TUNABLES=glibc.pthread.rseq=0"

FIXTURE(adders) {
	int fd;
};

FIXTURE_VARIANT(adders) {
	const char *program, *mode, *environment;
};

FIXTURE_VARIANT_ADD(adders, with_rseq) { "./concurrent_adds", "rseq", NULL };
FIXTURE_VARIANT_ADD(adders, without_rseq) { "./concurrent_adds", "atomic", WITHOUT_LIBC_RSEQ };
FIXTURE_VARIANT_ADD(adders, with_its_own_rseq) {
	"./concurrent_adds_old_libc", "rseq", WITHOUT_LIBC_RSEQ
};

FIXTURE_VARIANT_ADD(adders, control) { "./concurrent_adds", "racy", NULL };

FIXTURE_SETUP(adders)
{
	self->fd = open_fresh();
}

FIXTURE_TEARDOWN(adders)
{
	close(self->fd);
}

TEST_F(adders, adds_up_to_five_million)
{
	struct recording readers[2];
	int64_t total;
	pid_t child;

	for (int i = 0; i < 2; i++) {
		start(&readers[i], self->fd, "test.adds", (100 + 70 * i) * US,
		      OPTIONS(.ring_size = 1));
		drain_in_thread(&readers[i]);
	}
	child = must_fork();
	if (!child) {
		execle(variant->program, "concurrent_adds", variant->mode, NULL,
		       (const char *[]){ variant->environment, NULL });
		_exit(127);
	}
	ASSERT_EQ(0, reap(child));

	total = total_of(self->fd, "test.adds");
	TH_LOG("the total is %lld", (long long)total);
	EXPECT_EQ(strcmp(variant->mode, "racy") != 0, total == 5000000);
	for (int i = 0; i < 2; i++) {
		finish(&readers[i]);
		EXPECT_EQ(total, delta_of(&readers[i], "test.adds"));
	}
}

/* Providers add 1 to each of many counters and leave, under a fast timer. Return the dips seen. */
static unsigned int dips_as_providers_leave(enum ktally_kind kind)
{
	int fd = open_fresh();
	struct recording capture;
	unsigned int dips = 0;
	uint32_t id;

	MUST(!ktally_define(fd, INFO("test", "wide", .kind = kind, .cores = 16), &id));
	start(&capture, fd, "test.*", 23 * US, NULL);
	/* The CPUs take turns, so a tick can land inside a departure only on the timer's CPU. */
	move_to_cpu(0);
	for (int round = 0; round < 300; round++) {
		int provider = ktally_open();

		for (uint32_t core = 0; core < 16; core++)
			must_update(provider, id + core, 0, 1);
		close(provider);
	}
	finish(&capture);
	MUST(capture.samples > 300);
	for (size_t i = 0; i < capture.nr_tracks; i++) {
		MUST(capture.tracks[i].last == (kind == KTALLY_GAUGE ? 0 : 300));
		dips += capture.tracks[i].dips;
	}
	return dips;
}

/* A double count would show as a dip too, once it was over. */
TEST(no_sample_dips_as_a_provider_leaves)
{
	EXPECT_EQ(0, dips_as_providers_leave(KTALLY_COUNTER));
}

TEST(control_a_level_does_dip)
{
	EXPECT_GT(dips_as_providers_leave(KTALLY_GAUGE), 0);
}

static int64_t counts_lost_to_interrupts(const char *parameters)
{
	int fd = open_fresh();
	int64_t interrupts;

	load_driver(parameters);
	MUST(!unload_driver());
	interrupts = total_of(fd, "testdrv.interrupts");
	MUST(interrupts > 100);
	return 1000000 + interrupts - total_of(fd, "testdrv.races");
}

TEST(a_driver_adds_exactly_under_interrupts)
{
	EXPECT_EQ(0, counts_lost_to_interrupts("adds=1000000"));
}

TEST(control_a_read_and_a_set_do_not)
{
	EXPECT_GT(counts_lost_to_interrupts("adds=1000000 racy=1"), 0);
}

TEST_HARNESS_MAIN
