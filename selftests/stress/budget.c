// SPDX-License-Identifier: GPL-2.0
/* One user asks for the most of everything at once. For a guest with one CPU and --icount. */
#include "span_flood.h"
#include "slow.h"

#define NR_DEFINITIONS	128
#define CORES		128
#define NR_PROVIDERS	1024
/* Shares and accounts together then fill 94% of the quota. */
#define NR_JOINS	(7 * NR_PROVIDERS / 4)

static uint32_t ids[NR_DEFINITIONS];
static int providers[NR_PROVIDERS], captures[MOST_CAPTURES];
static struct thread_ring rings[NR_PROVIDERS];

static void ask_for_everything(int root)
{
	int alice = open_as(root, ALICE);

	for (int i = 0; i < NR_DEFINITIONS; i++)
		MUST(!ktally_define(alice, INFO(i ? "many" : "few", numbered("n", i),
						.cores = CORES), &ids[i]));
	for (int i = 0; i < NR_PROVIDERS; i++) {
		providers[i] = open_as(root, ALICE);
		rings[i] = map_thread_ring(providers[i]);
	}
	for (int i = 0; i < NR_JOINS; i++)
		MUST(!join_at(providers[i % NR_PROVIDERS],
			      ids[(i + i / NR_PROVIDERS) % NR_DEFINITIONS],
			      i / NR_PROVIDERS * CORES));
	/* A few counters are dearest in the timer, and all of them in the worker. */
	for (int i = 0; i < MOST_CAPTURES; i++)
		captures[i] = start_recorder(alice, i % 4 ? "few.n0.core1*" : "*", HOUR);
	for (int i = 0; i < MOST_CAPTURES; i++)
		MUST(!select_one(captures[i], i % 4 ? "few.n0.core1*" : "*", KTALLY_MIN_PERIOD_NS));
}

/* A bystander, until it is killed. It has none of the descriptors that are opened later. */
static pid_t keep_probing(int fd, uint64_t *worst_ns)
{
	pid_t pid = must_fork();

	if (pid)
		return pid;
	for (;;)
		probe_lock(fd, worst_ns);
}

SLOW_TEST(the_greediest_user_leaves_the_machine_responsive)
{
	uint64_t *worst_ns = mmap(NULL, sizeof(*worst_ns), READ_WRITE, MAP_SHARED | MAP_ANONYMOUS,
				  -1, 0);
	int fd = open_fresh(), spare;
	pid_t prober = keep_probing(fd, worst_ns), flooder;
	struct ktally_status status;
	struct recording modest;

	allow_many_files();
	ask_for_everything(fd);
	printf("# while the user sets up, the lock is at worst %llu us away\n", *worst_ns / US);
	EXPECT_LT(*worst_ns, 250 * MS);

	flooder = flood(providers[0], rings, NR_PROVIDERS);
	start(&modest, open_as(fd, BOB), "armnn_runtime.*", 10 * MS, NULL);
	*worst_ns = 0;
	/* The largest captures tick together, and then pause for over three seconds. */
	spare = spare_percent(4 * SECOND);
	finish(&modest);
	printf("# then %d%% of the CPU is spare, and the lock at worst %llu us away\n", spare,
	       *worst_ns / US);
	printf("# a modest capture took %llu samples and missed %llu\n",
	       (unsigned long long)modest.samples, modest.loss.missed);
	EXPECT_GE(spare, 40);
	EXPECT_LT(*worst_ns, 100 * MS);
	EXPECT_LE(modest.loss.missed, modest.samples / 20);
	kill_and_reap(flooder);
	kill_and_reap(prober);

	for (int i = 0; i < MOST_CAPTURES; i++) {
		MUST(!ktally_capture_status(captures[i], &status) && !close(captures[i]));
		EXPECT_GT(status.loss.throttled, 0);
	}
}

TEST_HARNESS_MAIN
