// SPDX-License-Identifier: GPL-2.0
/* Load and unload everything, KTALLY_ROUNDS times, around programs that are killed in mid-step. */
#include "load.h"
#include "slow.h"

static void unload_when_free(const char *name)
{
	while (unload_module(name)) {
		MUST(errno == EWOULDBLOCK);
		sched_yield();
	}
}

SLOW_TEST(modules_and_cpus_come_and_go_under_load)
{
	unsigned int seed = setting("KTALLY_SEED", 1), rounds = setting("KTALLY_ROUNDS", 200);
	unsigned long long runs = 0;

	for (unsigned int round = 0; round < rounds; round++) {
		struct load load;

		load_create(&load, ROLE_DRIVERS, rand_r(&seed));
		load_module("ktally_sim", "");
		ledger->started = true;
		load_module("ktally_system", "");
		set_cpu1_online(round % 2);
		AWAIT(load_runs() > round % 4);
		unload_when_free("ktally_sim");
		unload_when_free("ktally_system");

		/* The module goes as soon as it can, with what they held still on its way out. */
		load_kill(&load);
		unload_when_free("ktally");
		runs += load_runs();
		load_reap(&load);
		load_module("ktally", "");
	}
	set_cpu1_online(true);
	printf("# %u rounds, in which %llu programs finished\n", rounds, runs);
	EXPECT_EQ(0, total_of(ktally_open(), "armnn_runtime.backends_registered"));
	EXPECT_TRUE(quotas_are_unused());
}

TEST_HARNESS_MAIN
