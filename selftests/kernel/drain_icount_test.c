// SPDX-License-Identifier: GPL-2.0
/* Draining spans keeps to its budget, and to short holds of the lock. One CPU does it all. */
#include "span_flood.h"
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

	start_tracing(&capture, bob);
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

#define ROW_RING_SIZE	(2 << 20)
#define ROW_OPTIONS	OPTIONS(.flags = KTALLY_CAPTURE_SPANS, .ring_size = ROW_RING_SIZE)
#define ROW_OBJECT_SIZE	sizeof(struct ktally_record_object)

static struct recording captures_in_row[32];
static unsigned int nr_started;

static void *start_the_row(void *unused)
{
	for (size_t i = 0; i < ARRAY_SIZE(captures_in_row); i++) {
		usleep(500);
		MUST(!ktally_capture_start(captures_in_row[i].fd));
		__atomic_add_fetch(&nr_started, 1, __ATOMIC_RELAXED);
	}
	return unused;
}

/* Each new capture is owed every object, and the next starts before it has them all. */
TEST(a_row_of_new_captures_cannot_hold_up_roots_stop)
{
	int fd = open_fresh(), alice = open_as(fd, ALICE);
	struct recording roots;
	unsigned int meanwhile;
	pthread_t starter;

	move_to_cpu(0);
	must_trace(alice);
	for (size_t size = 0; size < ROW_RING_SIZE / 2; size += ROW_OBJECT_SIZE)
		MUST(!declare_label(alice, ROW_OBJECT_SIZE, 0, NULL));
	for (size_t i = 0; i < ARRAY_SIZE(captures_in_row); i++)
		prepare(&captures_in_row[i], alice, "none.*", HOUR, ROW_OPTIONS);
	start(&roots, fd, "none.*", HOUR, ROW_OPTIONS);

	/* With this priority, the starter gets the lock each time that the stop lets go. */
	MUST(!pthread_create(&starter, NULL, start_the_row, NULL));
	MUST(!pthread_setschedparam(starter, SCHED_FIFO, &(struct sched_param){ 1 }));
	ASSERT_EQ(0, ktally_capture_stop(roots.fd));
	meanwhile = __atomic_load_n(&nr_started, __ATOMIC_RELAXED);
	pthread_join(starter, NULL);
	TH_LOG("%u captures started during the stop", meanwhile);
	EXPECT_LT(meanwhile, ARRAY_SIZE(captures_in_row));
	/* Or the two never met. */
	EXPECT_GT(meanwhile, 0);
}

TEST_HARNESS_MAIN
