// SPDX-License-Identifier: GPL-2.0
/* Draining spans keeps to its budget, and to short holds of the lock. One CPU is online. */
#include "flood.h"
#include "traced.h"

#define NR_RINGS	32
#define MOST_DELAY_NS	(20 * MS)

FIXTURE(flooded) {
	int fd, alice, captures[MOST_CAPTURES];
	struct thread_ring rings[NR_RINGS];
};

FIXTURE_SETUP(flooded)
{
	set_cpu1_online(false);
	self->fd = open_fresh();
	self->alice = open_as(self->fd, ALICE);
	for (int i = 0; i < NR_RINGS; i++)
		self->rings[i] = map_thread_ring(self->alice);
	for (int i = 0; i < MOST_CAPTURES; i++)
		self->captures[i] = start_recorder(self->alice, "none.*", HOUR);
}

FIXTURE_TEARDOWN(flooded)
{
	for (int i = 0; i < MOST_CAPTURES; i++)
		close(self->captures[i]);
	set_cpu1_online(true);
}

TEST_F(flooded, the_worker_takes_a_quarter_of_a_cpu)
{
	pid_t pid = flood(self->alice, self->rings, NR_RINGS);
	int spare = spare_percent(200 * MS);

	kill_and_reap(pid);
	TH_LOG("%d%% of the CPU is spare", spare);
	EXPECT_GE(spare, 65);
	/* Or there was no flood. */
	EXPECT_LE(spare, 85);
}

TEST_F(flooded, another_users_spans_do_not_queue_behind_it)
{
	int bob = open_as(self->fd, BOB);
	struct thread_ring ring = map_thread_ring(bob);
	pid_t pid = flood(self->alice, self->rings, NR_RINGS);
	struct recording capture;
	uint64_t start;

	start_tracing(&capture, bob, 0);
	usleep(30000);
	start = now_ns();
	fill_thread_ring(&ring);
	MUST(!ioctl(bob, KTALLY_IOC_DOORBELL, BARE_REQUEST(0)));
	AWAIT(__atomic_load_n(&ring.shared->tail, __ATOMIC_ACQUIRE) == ring.layout.nr_events);
	EXPECT_LT(now_ns() - start, MOST_DELAY_NS);
	kill_and_reap(pid);
}

TEST_F(flooded, a_start_and_a_stop_let_others_have_the_lock)
{
	uint64_t start = now_ns(), worst_ns;
	pid_t pid = must_fork();

	if (!pid) {
		/* A hold that came before the first probe would go unseen. */
		usleep(5000);
		for (int i = 0; i < NR_RINGS; i++)
			fill_thread_ring(&self->rings[i]);
		_exit(ktally_capture_stop(start_recorder(self->fd, "none.*", HOUR)));
	}
	worst_ns = worst_delay_during(self->fd, pid);
	TH_LOG("at worst %llu us in %llu", worst_ns / US, (now_ns() - start) / US);
	EXPECT_LT(worst_ns, MOST_DELAY_NS);
	EXPECT_GT(now_ns() - start, 3 * MOST_DELAY_NS);
	for (int i = 0; i < NR_RINGS; i++)
		EXPECT_EQ(self->rings[i].shared->head, self->rings[i].shared->tail);
}

TEST_HARNESS_MAIN
