// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: perf_load MODE
 * Workloads for perf to count. Each adds to test.hits.
 *
 *   tree       120,000, from three processes of four threads that change CPU as
 *              they go. The last thing that each process does is an add
 *   threads    creates the file ready and awaits go; the threads "one" and "two"
 *              add 1,000 and 2,000, and it creates done and waits to be killed
 *   cpus       1,000 on CPU 0, 2,000 on CPU 1, and so on
 *   halves     250, and 250 more once there is a file go; ends once there is a file finish
 *   noise      creates the file noisy, and adds on every CPU until there is a file quiet
 *   functions  1 at a time in add_ones(), 3 in add_threes() and 0 in add_nothing();
 *              prints how many adds the first two made
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include <ktally.h>

#define NAP_US		5000
#define LIFETIME_S	900
#define THREADS		4
#define ADDS_PER_CALL	100
#define TURNS_PER_ADD	1024

static struct ktally_counter *hits;
static int nr_cpus;

static void move_to(int turn)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(turn % nr_cpus, &cpus);
	/* EINVAL is for a CPU that has gone offline. */
	if (sched_setaffinity(0, sizeof(cpus), &cpus) && errno != EINVAL)
		err(EXIT_FAILURE, "cannot change CPU");
}

static void touch(const char *path)
{
	if (close(creat(path, 0666)))
		err(EXIT_FAILURE, "%s", path);
}

static void await_file(const char *path)
{
	while (access(path, F_OK))
		usleep(NAP_US);
}

static pthread_t start_thread(void *(*run)(void *), const void *argument)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, run, (void *)argument))
		errx(EXIT_FAILURE, "no thread");
	return thread;
}

static void *wander(void *unused)
{
	for (int i = 0; i < 10000; i++) {
		if (i % 1000 == 0)
			move_to(i / 1000);
		ktally_inc(hits);
	}
	return unused;
}

static void run_tree(void)
{
	pthread_t threads[THREADS - 1];
	int status = 0;

	/* Each child goes round again, and so the three are a chain. */
	for (int i = 0; i < 2 && !fork(); i++)
		;
	for (int i = 0; i < THREADS - 1; i++)
		threads[i] = start_thread(wander, NULL);
	for (int i = 0; i < THREADS - 1; i++)
		pthread_join(threads[i], NULL);
	wait(&status);
	wander(NULL);
	_exit(status != 0);
}

static pthread_barrier_t step;

static void *add_when_told(void *name)
{
	prctl(PR_SET_NAME, name);
	pthread_barrier_wait(&step);
	pthread_barrier_wait(&step);
	for (int i = 0; i < 10; i++) {
		move_to(i);
		ktally_add(hits, strcmp(name, "one") ? 200 : 100);
	}
	pthread_barrier_wait(&step);
	pause();
	return NULL;
}

static void run_threads(void)
{
	pthread_barrier_init(&step, NULL, 3);
	start_thread(add_when_told, "one");
	start_thread(add_when_told, "two");
	pthread_barrier_wait(&step);
	touch("ready");
	await_file("go");
	pthread_barrier_wait(&step);
	pthread_barrier_wait(&step);
	touch("done");
	pause();
}

static void run_cpus(void)
{
	for (int cpu = 0; cpu < nr_cpus; cpu++) {
		move_to(cpu);
		ktally_add(hits, 1000LL * (cpu + 1));
	}
}

static void add_half(void)
{
	for (int i = 0; i < 25; i++) {
		move_to(i);
		ktally_add(hits, 10);
		usleep(10000);
	}
}

static void run_halves(void)
{
	add_half();
	await_file("go");
	add_half();
	await_file("finish");
}

static void run_noise(void)
{
	touch("noisy");
	for (int i = 0; access("quiet", F_OK); i++) {
		move_to(i);
		ktally_add(hits, 1000003);
		usleep(2000);
	}
}

/* Without rseq an add is a call, and samples taken in there would name the library. */
#define SPIN(amount) do {							\
	for (volatile int i = 0; i < ADDS_PER_CALL * TURNS_PER_ADD; i++)	\
		if (!(i % TURNS_PER_ADD))					\
			ktally_add(hits, amount);				\
} while (0)

static __attribute__((noipa)) void add_ones(void)
{
	SPIN(1);
}

static __attribute__((noipa)) void add_nothing(void)
{
	SPIN(0);
}

static __attribute__((noipa)) void add_threes(void)
{
	SPIN(3);
}

/*
 * Calls it for 50 samples, at 100 a second, and returns the number of adds. A paused guest's CPU
 * time goes on, but however long the pause, it brings one sample.
 */
static long keep_calling(void (*function)(void))
{
	const clock_t period = CLOCKS_PER_SEC / 100;
	clock_t sampled = 0, before = clock();
	long adds;

	for (adds = 0; sampled < 50 * period; adds += ADDS_PER_CALL) {
		clock_t now;

		function();
		now = clock();
		sampled += MIN(now - before, period);
		before = now;
	}
	return adds;
}

static void run_functions(void)
{
	long ones = keep_calling(add_ones);

	keep_calling(add_nothing);
	printf("%ld %ld\n", ones, keep_calling(add_threes));
}

static const struct {
	const char *name;
	void (*run)(void);
} modes[] = {
	{ "tree", run_tree }, { "threads", run_threads }, { "cpus", run_cpus },
	{ "halves", run_halves }, { "noise", run_noise }, { "functions", run_functions },
};

int main(int argc, char **argv)
{
	alarm(LIFETIME_S);
	nr_cpus = sysconf(_SC_NPROCESSORS_ONLN);
	hits = ktally_counter_find("test.hits");
	if (!hits || ktally_connection_error())
		errx(EXIT_FAILURE, "%s", ktally_connection_error() ?: ktally_error());
	for (size_t i = 0; argc == 2 && i < sizeof(modes) / sizeof(*modes); i++) {
		if (!strcmp(argv[1], modes[i].name)) {
			modes[i].run();
			return EXIT_SUCCESS;
		}
	}
	errx(EXIT_FAILURE, "usage: perf_load MODE");
}
