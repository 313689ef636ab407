// SPDX-License-Identifier: GPL-2.0
/*
 * What its counters cost one process, with none, 64, 400 and 4,000 of them. It
 * registers them first when they are new, and again in a process that only joins.
 * "start" is a whole run of a program that does that, from exec to exit, and "fork"
 * a child that exits at once. scale.h says what is timed.
 */
#include <sys/mman.h>

#include "scale.h"

#define USUAL	400
#define FORKS	4

static double *last_moment;	/* a child's CPU time as it exits; shared with it */
static const char *program;
static int device;

static void time_register(const char *job, const struct many_counter *counters, uint32_t count)
{
	double start = cpu_ns();

	many_provide(counters, count);
	job_done(job, start);
}

static void time_find(const char *job, const struct many_counter *counters, uint32_t count)
{
	double start = cpu_ns();

	for (uint32_t i = 0; i < count; i++)
		must(ktally_counter_find(counters[i].key) ? 0 : -1);
	job_done(job, start);
}

static void time_fork(void)
{
	double start = cpu_ns();

	for (int i = 0; i < FORKS; i++) {
		if (!fork_or_die())
			_exit(0);
		reap();
	}
	print_job_result("process.fork", (cpu_ns() - start) / FORKS);
}

static void time_life(const struct many_counter *counters, uint32_t count)
{
	double start = children_cpu_ns();

	if (!fork_or_die()) {
		time_register("process.register_joining", counters, count);
		time_find("process.find_joined", counters, count);
		time_fork();
		*last_moment = cpu_ns();
		_exit(0);
	}
	reap();
	print_job_result("process.exit", children_cpu_ns() - start - *last_moment);
}

static void in_child(void (*time)(const char *, const struct many_counter *, uint32_t),
		     const char *job, const struct many_counter *counters, uint32_t count)
{
	if (!fork_or_die()) {
		time(job, counters, count);
		_exit(0);
	}
	reap();
}

static void measure(uint32_t count)
{
	struct many_counter *counters = many_describe_all(0, count);
	char operand[16];

	in_child(time_register, "process.register_new", counters, count);
	in_child(time_find, "process.find_joining", counters, count);
	time_life(counters, count);
	sprintf(operand, "%u", count);
	time_command("process.start", 0, "", COMMAND(program, operand));

	many_expect_left(device, counters, count, 3);
	many_prune(device, count);
	free(counters);
}

static int be_the_program(uint32_t count)
{
	struct many_counter *counters = many_describe_all(0, count);

	many_provide(counters, count);
	free(counters);
	return 0;
}

int main(int argc, char **argv)
{
	if (argc > 1)
		return be_the_program(strtoul(argv[1], NULL, 10));
	program = argv[0];
	device = must(ktally_open());
	last_moment = mmap(NULL, sizeof(*last_moment), PROT_READ | PROT_WRITE,
			   MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (last_moment == MAP_FAILED)
		err(1, "mmap");
	size_name = "with_none";
	measure(0);
	size_name = "with_64";
	measure(64);
	at_both_sizes(measure, USUAL);
	return 0;
}
