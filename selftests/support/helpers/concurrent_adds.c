// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: concurrent_adds rseq|atomic|racy
 *
 * Adds 5,000,000 to test.adds: four workers each make 250,000 increments,
 * 200,000 adds of 10 and 200,000 subtracts of 5. A worker is a process, its
 * forked child and a thread of that child; the child ends by SIGKILL. All the
 * while a signal handler adds to the same counter and moves to another CPU.
 *
 * Fails unless the adds went the way that was named. "racy" is the control: a
 * plain add to this CPU's row, which must lose counts.
 */
#include <err.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <ktally.h>
#include <linux/ktally.h>

static struct ktally_counter *counter;
static const char *mode;
static bool racy;
static int nr_cpus, signals;

static volatile struct ktally_slot *slot_of(int cpu)
{
	return (struct ktally_slot *)counter->first_row + (size_t)cpu * KTALLY_SLAB_SLOTS;
}

static void add(int64_t amount)
{
	if (racy)
		slot_of(sched_getcpu())->rseq += amount;
	else if (amount < 0)
		ktally_sub(counter, -amount);
	else if (amount != 1)
		ktally_add(counter, amount);
	else
		ktally_inc(counter);
}

static void on_alarm(int number)
{
	int count = __atomic_add_fetch(&signals, number == SIGALRM, __ATOMIC_RELAXED);
	cpu_set_t next;

	add(1000);
	CPU_ZERO(&next);
	CPU_SET(count / 4 % nr_cpus, &next);
	if (count % 4 == 0)
		sched_setaffinity(0, sizeof(next), &next);
}

/* A fifth of one worker's updates. */
static void *fifth(void *unused)
{
	for (int i = 0; i < 50000; i++)
		add(1);
	for (int i = 0; i < 40000; i++)
		add(10);
	for (int i = 0; i < 40000; i++)
		add(-5);
	return unused;
}

static void begin(void)
{
	signals = 0;
	setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 150 }, { 0, 150 } }, NULL);
}

static void end(void)
{
	bool used_rseq = false;

	while (__atomic_load_n(&signals, __ATOMIC_RELAXED) < 8)
		add(0);
	signal(SIGALRM, SIG_IGN);
	add(-1000LL * signals);
	for (int cpu = 0; cpu < nr_cpus; cpu++)
		used_rseq |= slot_of(cpu)->rseq != 0;
	if (used_rseq == !strcmp(mode, "atomic"))
		errx(1, "the adds were not of the kind \"%s\"", mode);
}

static void run_child(void)
{
	pthread_t thread;

	begin();
	if (pthread_create(&thread, NULL, fifth, NULL))
		errx(1, "no thread");
	fifth(NULL);
	pthread_join(thread, NULL);
	end();
	kill(getpid(), SIGKILL);
}

static void run_worker(void)
{
	pid_t child;
	int status;

	begin();
	fifth(NULL);
	child = fork();
	if (!child)
		run_child();
	fifth(NULL);
	fifth(NULL);
	end();
	_exit(waitpid(child, &status, 0) != child || !WIFSIGNALED(status) ||
	      WTERMSIG(status) != SIGKILL);
}

int main(int argc, char **argv)
{
	int status, failed = 0;

	if (argc != 2)
		errx(2, "usage: concurrent_adds rseq|atomic|racy");
	mode = argv[1];
	racy = !strcmp(mode, "racy");
	nr_cpus = sysconf(_SC_NPROCESSORS_ONLN);
	counter = ktally_counter_register(&(struct ktally_counter_info){
		.category = "test", .name = "adds"
	});
	if (!counter)
		errx(1, "%s", ktally_error());
	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = on_alarm, .sa_flags = SA_RESTART },
		  NULL);
	for (int i = 0; i < 4; i++)
		if (!fork())
			run_worker();
	for (int i = 0; i < 4; i++)
		failed |= wait(&status) < 0 || status;
	return failed;
}
