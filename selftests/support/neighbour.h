/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A neighbour is a process of another user that repeats one kind of request, and that something
 * keeps from running. These tests use one CPU and --icount, so that it stops at any instruction.
 */
#ifndef KTALLY_SELFTESTS_NEIGHBOUR_H
#define KTALLY_SELFTESTS_NEIGHBOUR_H

#include <sys/param.h>
#include <sys/prctl.h>

#include <ktally/backend.h>

#include "cgroup.h"
#include "prefault.h"
#include "traced.h"

/* Longer than a thread's ring lasts at 100,000 spans a second. */
#define STALL_MS	120
#define NR_JOINED	64
#define MANY_CORES	512

#define OBSTACLE_PRIORITY 10

/* Of the calling thread: a real-time priority, or 0 for none. */
static inline void set_priority(int priority)
{
	MUST(!pthread_setschedparam(pthread_self(), priority ? SCHED_FIFO : SCHED_OTHER,
				    &(struct sched_param){ priority }));
}

static inline void define_and_prune(int fd)
{
	uint32_t id, pruned, in_use;

	MUST(!ktally_define(fd, INFO(.category = "brief", .name = "wide", .cores = MANY_CORES),
			    &id));
	MUST(!ktally_prune(fd, (const char *[]){ "brief.*" }, 1, &pruned, &in_use));
}

static inline void join_and_close(int fd)
{
	int copy = ioctl(fd, KTALLY_IOC_REOPEN, BARE_REQUEST(0));

	MUST(copy >= 0 && !join_at(copy, look_up(fd, "neighbour.wide.core0").id, 0));
	close(copy);
}

static inline void fork_and_exit(int fd __attribute__((unused)))
{
	for (int i = 0; i < NR_JOINED; i++)
		ktally_inc(must_register(numbered("joined", i), KTALLY_COUNTER));
	count_in_child("joined0", 1);
}

static inline void run_a_capture(int fd)
{
	int capture = ktally_capture_open(fd, OPTIONS(.flags = KTALLY_CAPTURE_SPANS,
						      .ring_size = 1 << 19));

	MUST(capture >= 0 && !select_one(capture, "*", 10 * MS));
	MUST(!ktally_capture_start(capture) && !ktally_capture_stop(capture));
	close(capture);
}

static inline void declare_names(int fd)
{
	must_trace(fd);
	for (int i = 0; i < 16; i++)
		MUST(!declare_label(fd, KTALLY_MAX_OBJECT_SIZE, 1, NULL));
	MUST(!ioctl(fd, KTALLY_IOC_FORGET, REQUEST(ktally_declare, .owner = 1)));
}

static inline void *make_spans_in_thread(void *context)
{
	for (int i = 0; i < 10000; i++)
		ktally_span_end(ktally_span_begin("neighbour", "span"));
	return context;
}

/* The neighbour's own flight recorder takes the spans. */
static inline void make_spans(int fd)
{
	static struct recording capture;
	pthread_t thread;

	if (!capture.reader)
		start(&capture, fd, "none.*", HOUR,
		      OPTIONS(.flags = KTALLY_CAPTURE_SPANS | KTALLY_CAPTURE_FLIGHT,
			      .ring_size = 1));
	MUST(!pthread_create(&thread, NULL, make_spans_in_thread, NULL));
	MUST(!pthread_join(thread, NULL));
}

static inline void register_a_backend(int fd __attribute__((unused)))
{
	const struct ktally_backend_counter counter = {
		0, KTALLY_POLLED, 0, { .category = "device", .name = "wide", .cores = MANY_CORES }
	};
	struct ktally_backend *backend = ktally_backend_register(&(struct ktally_backend_info){
		.name = "neighbour", .counters = &counter, .nr_counters = 1
	});

	MUST(backend);
	ktally_backend_unregister(backend);
}

static const struct workload {
	const char *name;
	void (*run_once)(int fd);
} workloads[] = {
	{ "defines and prunes", define_and_prune },
	{ "joins", join_and_close },
	{ "forks and exits", fork_and_exit },
	{ "runs captures", run_a_capture },
	{ "declares names", declare_names },
	{ "makes spans", make_spans },
	{ "registers backends", register_a_backend },
};

enum obstacle { MEMORY_HIGH, CPU_MAX, FROZEN, PREEMPTED };

struct neighbour {
	pid_t pid;
	pid_t obstacle_pid;	/* the process that freezes or pre-empts it, or 0 */
	mode_t device_mode;	/* to put back */
};

static inline void run_neighbour(const struct workload *workload)
{
	/* Memory that cannot be reclaimed keeps the cgroup over memory.high. */
	int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, fd;
	uint32_t id;

	MUST(!setpgid(0, 0));
	write_file(CGROUP "/cgroup.procs", "0");
	MUST(mmap(NULL, 2 << 20, READ_WRITE, flags, -1, 0) != MAP_FAILED);
	MUST(!setresuid(BOB, BOB, BOB) && !prctl(PR_SET_PDEATHSIG, SIGKILL));
	fd = ktally_open();
	MUST(fd >= 0);
	MUST(!ktally_define(fd, INFO(.category = "neighbour", .name = "wide", .cores = MANY_CORES),
			    &id));
	/* One round first, so that the obstacle meets a request and not a page fault. */
	workload->run_once(fd);
	raise(SIGSTOP);
	for (;;)
		workload->run_once(fd);
}

static inline void stall_repeatedly(enum obstacle obstacle)
{
	MUST(!prctl(PR_SET_PDEATHSIG, SIGKILL));
	set_priority(OBSTACLE_PRIORITY);
	for (;;) {
		/* A shorter rest would make the kernel throttle all real-time tasks. */
		usleep(10000);
		if (obstacle == FROZEN) {
			write_file(CGROUP "/cgroup.freeze", "1");
			usleep(STALL_MS * 1000);
			write_file(CGROUP "/cgroup.freeze", "0");
			continue;
		}
		for (uint64_t end = now_ns() + STALL_MS * MS; now_ns() < end;)
			for (int spin = 0; spin < 10000; spin++)
				__asm__ volatile(".rept 100; nop; .endr");
	}
}

static inline struct neighbour start_neighbour(const struct workload *workload,
					       enum obstacle obstacle)
{
	struct neighbour neighbour = { 0 };
	struct stat device;

	MUST(!stat(KTALLY_DEVICE, &device) && !chmod(KTALLY_DEVICE, 0666));
	make_cgroup(obstacle == CPU_MAX ? "+cpu" : "+memory");
	neighbour.pid = must_fork();
	if (!neighbour.pid)
		run_neighbour(workload);
	await_hold(neighbour.pid);

	if (obstacle == MEMORY_HIGH)
		write_file(CGROUP "/memory.high", "4096");
	if (obstacle == CPU_MAX)
		write_file(CGROUP "/cpu.max", numbered("4000 ", STALL_MS * 1000));
	if (obstacle == FROZEN || obstacle == PREEMPTED) {
		neighbour.obstacle_pid = must_fork();
		if (!neighbour.obstacle_pid)
			stall_repeatedly(obstacle);
	}
	neighbour.device_mode = device.st_mode;
	return neighbour;
}

static inline void release_neighbour(const struct neighbour *neighbour)
{
	MUST(!kill(neighbour->pid, SIGCONT));
}

/* It must still be alive, or it was no test. */
static inline void stop_neighbour(const struct neighbour *neighbour)
{
	if (neighbour->obstacle_pid)
		kill_and_reap(neighbour->obstacle_pid);
	MUST(!kill(-neighbour->pid, SIGKILL) && reap(neighbour->pid) == 128 + SIGKILL);
	AWAIT(!rmdir(CGROUP));
	MUST(!chmod(KTALLY_DEVICE, neighbour->device_mode));
}

/* A test of this fixture runs once for each obstacle. */
FIXTURE(neighbour) {
	int fd;
};

FIXTURE_VARIANT(neighbour) {
	enum obstacle obstacle;
};

FIXTURE_VARIANT_ADD(neighbour, over_memory_high) { MEMORY_HIGH };
FIXTURE_VARIANT_ADD(neighbour, throttled_by_cpu_max) { CPU_MAX };
FIXTURE_VARIANT_ADD(neighbour, frozen) { FROZEN };
FIXTURE_VARIANT_ADD(neighbour, preempted) { PREEMPTED };

FIXTURE_SETUP(neighbour)
{
	move_to_cpu(0);
	self->fd = open_fresh();
}

FIXTURE_TEARDOWN(neighbour)
{
}

#endif
