// SPDX-License-Identifier: GPL-2.0
/* perf events under races, each with a control that must go wrong. */
#include <sys/mman.h>

#include "perf_open.h"

#define DEPARTURES	300
#define DATA_SIZE	(4 << 20)
#define TOTAL_ADDS	5000000

/* A timer's interrupt reads the event, so a reading can land inside a departure. */
struct sampler {
	struct perf_event_mmap_page *ring;
	int event;
	int64_t last;
	unsigned int samples, dips;
};

struct sample {
	struct perf_event_header header;
	uint64_t nr_values;
	int64_t clock, count;
};

static struct sampler start_sampler(struct perf_event_attr attr, int cpu)
{
	struct sampler sampler = {};
	int leader = open_event((struct perf_event_attr){
		.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = 23 * US, .sample_type = PERF_SAMPLE_READ,
		.read_format = PERF_FORMAT_GROUP, .disabled = 1,
	}, EVERY_TASK, cpu, NO_GROUP);

	sampler.event = open_event(attr, EVERY_TASK, cpu, leader);
	sampler.ring = mmap(NULL, getpagesize() + DATA_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED,
			    leader, 0);
	MUST(sampler.ring != MAP_FAILED && !syscall(SYS_ioctl, leader, PERF_EVENT_IOC_ENABLE, 0));
	return sampler;
}

/* Records are whole words, so only a word at a time is sure not to wrap. */
static void drain_sampler(struct sampler *sampler)
{
	struct perf_event_mmap_page *ring = sampler->ring;
	uint64_t head = __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE), tail = ring->data_tail;
	const char *data = (char *)ring + ring->data_offset;

	while (tail < head) {
		const struct perf_event_header *header = (const void *)(data + tail % DATA_SIZE);
		const int64_t *count =
			(const void *)(data + (tail + offsetof(struct sample, count)) % DATA_SIZE);

		if (header->type == PERF_RECORD_SAMPLE) {
			sampler->samples++;
			sampler->dips += *count < sampler->last;
			sampler->last = *count;
		}
		tail += header->size;
	}
	__atomic_store_n(&ring->data_tail, tail, __ATOMIC_RELEASE);
}

FIXTURE(departures) {
	int fd;
};

FIXTURE_VARIANT(departures) {
	const char *pmu;
	enum ktally_kind kind;
};

FIXTURE_VARIANT_ADD(departures, on_one_cpu) { "ktally", KTALLY_COUNTER };
FIXTURE_VARIANT_ADD(departures, in_the_total) { "ktally_sys", KTALLY_COUNTER };
FIXTURE_VARIANT_ADD(departures, control_with_a_level) { "ktally_sys", KTALLY_GAUGE };

FIXTURE_SETUP(departures)
{
	self->fd = open_fresh();
}

FIXTURE_TEARDOWN(departures)
{
	close(self->fd);
}

/* A double count would show as a dip too, once it was over. */
TEST_F(departures, make_no_dip)
{
	int cpu = sysconf(_SC_NPROCESSORS_ONLN) - 1;
	bool is_level = variant->kind == KTALLY_GAUGE;
	struct sampler sampler;
	uint32_t id;

	MUST(!ktally_define(self->fd, INFO("test", "hits", .kind = variant->kind), &id));
	move_to_cpu(cpu);
	sampler = start_sampler(event_of(variant->pmu, id), cpu);
	for (int round = 0; round < DEPARTURES; round++) {
		pid_t child = must_fork();

		if (!child) {
			ktally_inc(must_register("hits", variant->kind));
			_exit(0);
		}
		ASSERT_EQ(0, reap(child));
		drain_sampler(&sampler);
	}
	TH_LOG("%u dips in %u samples", sampler.dips, sampler.samples);
	EXPECT_GT(sampler.samples, 10 * DEPARTURES);
	EXPECT_EQ(is_level, sampler.dips > 0);
	EXPECT_EQ(is_level ? 0 : DEPARTURES, count_of(sampler.event));
}

static pid_t start_noise(void)
{
	pid_t pid = must_fork();

	if (pid)
		return pid;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	for (int turn = 0;; turn++) {
		move_to_cpu(turn % 2);
		ktally_inc(must_register("adds", KTALLY_COUNTER));
		usleep(200);
	}
}

/* What an event on the adding tasks, or on every task, counts beside another provider. */
static int64_t count_adds(const char *mode, bool every_task)
{
	int fd = open_fresh();
	struct perf_event_attr attr = event_of("ktally", must_define(fd, "adds"));
	pid_t noise = start_noise(), child = must_fork();
	int events[2];

	if (!child) {
		kill(getpid(), SIGSTOP);
		execl("./concurrent_adds", "concurrent_adds", mode, NULL);
		_exit(127);
	}
	await_hold(child);
	attr.inherit = 1;
	for (int cpu = 0; cpu < 2; cpu++)
		events[cpu] = open_event(attr, every_task ? EVERY_TASK : child, cpu, NO_GROUP);
	MUST(!kill(child, SIGCONT) && !reap(child));
	kill_and_reap(noise);
	return count_of(events[0]) + count_of(events[1]);
}

TEST(a_task_counts_exactly_under_migration)
{
	EXPECT_EQ(TOTAL_ADDS, count_adds("rseq", false));
}

TEST(control_a_plain_add_does_not)
{
	EXPECT_NE(TOTAL_ADDS, count_adds("racy", false));
}

TEST(control_the_other_provider_does_add)
{
	EXPECT_GT(count_adds("rseq", true), TOTAL_ADDS);
}

TEST_HARNESS_MAIN
