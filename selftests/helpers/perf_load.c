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
 *   slow       500, over half a second
 *   noise      creates the file noisy, and adds on every CPU until there is a file quiet
 *   functions  1 at a time in add_ones(), 3 in add_threes() and 0 in add_nothing()
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include <ktally.h>

#define NAP_US		5000
#define LIFETIME_S	60
#define THREADS		4
#define FUNCTION_TURNS	100000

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
	while (access("go", F_OK))
		usleep(NAP_US);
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

static void run_slow(void)
{
	for (int i = 0; i < 50; i++) {
		move_to(i);
		ktally_add(hits, 10);
		usleep(10000);
	}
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
#define SPIN(amount) do {					\
	for (volatile int i = 0; i < FUNCTION_TURNS; i++)	\
		if (!(i % 1024))				\
			ktally_add(hits, amount);		\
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

/* Each is called as often as the first, which gets half a second on a machine of any speed. */
static void run_functions(void)
{
	clock_t end = clock() + CLOCKS_PER_SEC / 2;
	int calls;

	for (calls = 0; clock() < end; calls++)
		add_ones();
	for (int i = 0; i < calls; i++)
		add_nothing();
	for (int i = 0; i < calls; i++)
		add_threes();
}

static const struct {
	const char *name;
	void (*run)(void);
} modes[] = {
	{ "tree", run_tree }, { "threads", run_threads }, { "cpus", run_cpus },
	{ "slow", run_slow }, { "noise", run_noise }, { "functions", run_functions },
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
