/* SPDX-License-Identifier: GPL-2.0 */
/* A mixed load of short programs, with a ledger of what they have counted. */
#ifndef KTALLY_STRESS_LOAD_H
#define KTALLY_STRESS_LOAD_H

#include <stdatomic.h>
#include <sys/prctl.h>

#include <ktally/backend.h>
#include <linux/ktally_sim.h>

#include "perf_open.h"
#include "raw.h"
#include "test_driver.h"

enum role {
	ROLE_COUNTER, ROLE_UPDATER, ROLE_BACKEND, ROLE_PERF, ROLE_READER, ROLE_VICTIM,
	ROLE_DRIVERS, ROLE_HOTPLUG, NR_ROLES
};

/* The counters that the ledger follows. */
enum tally { TALLY_ADDS, TALLY_UPDATES, TALLY_PUSHES, TALLY_PERF, TALLY_JOBS, NR_TALLIES };

static const char *const tally_keys[NR_TALLIES] = {
	"test.adds", "test.updates", "test.pushes", "test.perf", "sim.npu0.jobs_done"
};

/* Shared by every process of the load. */
struct ledger {
	atomic_bool started, stopping;
	atomic_ullong runs[NR_ROLES];
	atomic_ullong totals[NR_TALLIES];
	atomic_ullong spans;		/* those of ROLE_COUNTER's tree */
	atomic_ullong kills;
	/* A victim can die between an add and noting it. */
	atomic_ullong victims_adds_begun, victims_adds_done;
};

static struct ledger *ledger;

struct load {
	pid_t pids[NR_ROLES];	/* each runs one program after another, and leads a process group */
};

static inline void *count_and_trace(void *context)
{
	struct ktally_counter *adds = must_register("adds", KTALLY_COUNTER);
	struct ktally_counter *level = must_register("level", KTALLY_GAUGE);
	long spans = random() % 16 ? random() % 200 : random() % 30000;

	for (long i = 0; i < spans; i++) {
		KTALLY_SPAN("load", "count");

		ktally_add(adds, 3);
		ktally_inc(level);
	}
	ledger->totals[TALLY_ADDS] += 3 * spans;
	ledger->spans += spans;
	return context;
}

static inline void run_counter(void)
{
	pthread_t thread;

	MUST(!pthread_create(&thread, NULL, count_and_trace, NULL));
	count_and_trace(NULL);
	MUST(!pthread_join(thread, NULL));
}

static inline void run_updater(void)
{
	int fd = open_as(ktally_open(), ALICE + random() % 3);
	uint32_t id = must_define(fd, "updates");

	for (long left = random() % 100; left; left--) {
		must_update(fd, id, random() % 2 ? KTALLY_UPDATE_STANDING : 0, left);
		ledger->totals[TALLY_UPDATES] += left;
	}
}

/* Push and run jobs @count times, with readings that wrap. Return the last. */
static inline int64_t serve_as_backend(const char *name, long count)
{
	const struct ktally_backend_counter row = { 1, KTALLY_PUSHED, 12, { "test", name } };
	struct ktally_backend *backend =
		ktally_backend_register(&(struct ktally_backend_info){ name, &row, 1 });
	struct ktally_value reading = { .id = 1 };
	struct ktally_job job;

	MUST(backend);
	while (count--) {
		reading.value += random() % 4000;
		ktally_job_submit(&job, backend, "job", 0);
		ktally_job_begin(&job, 0);
		MUST(!ktally_backend_push(backend, 0, &reading, 1));
		ktally_job_end(&job);
		ktally_backend_dispatch(backend);
	}
	ktally_backend_unregister(backend);
	return reading.value;
}

static inline void run_backend(void)
{
	ledger->totals[TALLY_PUSHES] += serve_as_backend("pushes", random() % 50);
}

static inline void run_perf(void)
{
	struct ktally_counter *counter = must_register("perf", KTALLY_COUNTER);
	int event = open_event(event_of("ktally", look_up(ktally_open(), "test.perf").id), 0,
			       ANY_CPU, NO_GROUP);
	long count = random() % 5000;

	for (long i = 0; i < count; i++) {
		ktally_inc(counter);
		if (!(i % 1000))
			usleep(100);
	}
	MUST(count_of(event) == count);
	ledger->totals[TALLY_PERF] += count;
}

/* Whatever its ring and its period, no count falls. */
static inline void run_reader(void)
{
	static const uint64_t periods[] = { 10 * US, MS, 10 * MS };
	struct ktally_capture_options options = {
		.flags = random() & (KTALLY_CAPTURE_FLIGHT | KTALLY_CAPTURE_SPANS),
		.ring_size = 1 << (13 + random() % 5),
	};
	struct recording capture;

	start(&capture, ktally_open(), "*", periods[random() % 3], &options);
	for (long left = random() % 4; left; left--) {
		usleep(random() % 20000);
		MUST(!drain(&capture));
		MUST(!select_one(capture.fd, left % 2 ? "test.*" : "*", periods[random() % 3]));
	}
	finish(&capture);
	for (size_t i = 0; i < NR_TALLIES; i++) {
		const struct track *track = find_track(&capture, tally_keys[i]);

		if (track && track->dips)
			errx(1, "%s fell; the flags are %#x", track->key, options.flags);
	}
}

static inline void count_until_killed(void)
{
	struct ktally_counter *adds = must_register("victims", KTALLY_COUNTER);

	ktally_set(must_register("level", KTALLY_GAUGE), 7);
	for (unsigned int i = 0;; i++) {
		KTALLY_SPAN("load", numbered("victim", i / 16 % 64));

		ledger->victims_adds_begun++;
		ktally_inc(adds);
		ledger->victims_adds_done++;
	}
}

/* The delays range widely, so that some kills land in the setting up on any machine. */
static inline void run_victim(void)
{
	long kind = random() % 3;
	pid_t pid = must_fork();

	if (!pid) {
		if (kind == 0)
			count_until_killed();
		while (kind == 1 && serve_as_backend("doomed", 20) >= 0)
			;
		run_reader();
		pause();
	}
	usleep(random() % (500 << random() % 9));
	kill_and_reap(pid);
	ledger->kills++;
}

static inline void run_drivers(void)
{
	struct ktally_sim_job job = { sizeof(job), .name = "job" };
	long jobs = random() % 20;
	int fd;

	load_module("ktally_sim", "cores=2");
	load_module("ktally_system", "");
	fd = open(KTALLY_SIM_DEVICE, O_RDWR);
	for (long i = 0; i < jobs; i++) {
		job.run_ns = 1 + random() % (20 * MS);
		MUST(!ioctl(fd, KTALLY_SIM_IOC_SUBMIT, &job));
	}
	MUST(!ioctl(fd, KTALLY_SIM_IOC_WAIT) && !close(fd));
	ledger->totals[TALLY_JOBS] += jobs;
	MUST(!unload_module("ktally_sim") && !unload_module("ktally_system"));
}

static inline void run_hotplug(void)
{
	set_cpu1_online(false);
	usleep(random() % 100000);
	set_cpu1_online(true);
	usleep(random() % 1000000);
}

static inline void play(enum role role, unsigned int seed)
{
	static void (*const programs[NR_ROLES])(void) = {
		run_counter, run_updater, run_backend, run_perf, run_reader, run_victim,
		run_drivers, run_hotplug,
	};

	AWAIT(ledger->started);
	do {
		unsigned int choices = rand_r(&seed);
		pid_t pid = must_fork();

		if (!pid) {
			srandom(choices);
			programs[role]();
			_exit(0);
		}
		if (reap(pid))
			errx(1, "role %d failed with the choices %u", role, choices);
		ledger->runs[role]++;
	} while (!ledger->stopping);
	_exit(0);
}

/* The first @nr_roles roles wait for the ledger's @started. */
static inline void load_create(struct load *load, int nr_roles, unsigned int seed)
{
	ledger = mmap(NULL, sizeof(*ledger), READ_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	MUST(ledger != MAP_FAILED && !prctl(PR_SET_CHILD_SUBREAPER, 1));
	*load = (struct load){ 0 };
	fflush(stdout);
	for (int role = 0; role < nr_roles; role++) {
		load->pids[role] = must_fork();
		if (!load->pids[role])
			play(role, seed * NR_ROLES + role);
		MUST(!setpgid(load->pids[role], 0));
	}
}

/* Let each finish its program. Return whether all went well. */
static inline bool load_stop(struct load *load)
{
	bool well = true;

	ledger->stopping = true;
	for (int role = 0; role < NR_ROLES && load->pids[role]; role++)
		well &= !reap(load->pids[role]);
	return well;
}

/* Kill them wherever they are, without waiting. load_reap() follows. */
static inline void load_kill(const struct load *load)
{
	for (int role = 0; role < NR_ROLES && load->pids[role]; role++)
		MUST(!killpg(load->pids[role], SIGKILL));
}

static inline void load_reap(struct load *load)
{
	int status;

	for (int role = 0; role < NR_ROLES && load->pids[role]; role++)
		while (waitpid(-load->pids[role], &status, 0) > 0)
			MUST(WIFSIGNALED(status) ? WTERMSIG(status) == SIGKILL : !status);
	munmap(ledger, sizeof(*ledger));
}

static inline unsigned long long load_runs(void)
{
	unsigned long long runs = 0;

	for (int role = 0; role < NR_ROLES; role++)
		runs += ledger->runs[role];
	return runs;
}

#endif
