/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Timing a whole job at two sizes. A figure is the CPU time, user and system, of
 * this process and of the children that it has waited for. That leaves out
 * sleeping, which --icount skips, and what kernel workers free later.
 */
#ifndef BENCH_SCALE_H
#define BENCH_SCALE_H

#include <fcntl.h>
#include <spawn.h>
#include <sys/resource.h>

#include <ktally/capture.h>

#include "many_counters.h"

#define COMMAND(...) ((const char *const []){ __VA_ARGS__, NULL })
#define DEBUGFS "/sys/kernel/debug/ktally/"

static const char *size_name;	/* the last part of each figure's name */

static inline double children_cpu_ns(void)
{
	struct rusage usage;

	getrusage(RUSAGE_CHILDREN, &usage);
	return (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * 1e9 +
	       (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * 1e3;
}

static inline double cpu_ns(void)
{
	double own = ktally_clock_ns(CLOCK_PROCESS_CPUTIME_ID);

	return own + children_cpu_ns();
}

static inline void print_job_result(const char *job, double ns)
{
	print_result(ns, "ns", "%s.%s", job, size_name);
}

static inline void job_done(const char *job, double since)
{
	print_job_result(job, cpu_ns() - since);
}

static inline void at_both_sizes(void (*measure)(uint32_t size), uint32_t usual)
{
	size_name = "usual";
	measure(usual);
	size_name = "tenfold";
	measure(10 * usual);
}

/* Returns its exit status. What it prints, on either stream, goes to the file "out". */
static inline int run(const char *const *command)
{
	posix_spawn_file_actions_t actions;
	int status;
	pid_t pid;

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "out",
					 O_WRONLY | O_CREAT | O_TRUNC, 0600);
	posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
	if (posix_spawnp(&pid, *command, &actions, NULL, (char *const *)command, environ) ||
	    waitpid(pid, &status, 0) < 0 || !WIFEXITED(status))
		errx(1, "%s did not start, or was killed", *command);
	posix_spawn_file_actions_destroy(&actions);
	return WEXITSTATUS(status);
}

/* The first start of a program also reads its libraries from the disk. */
static inline void warm_up(void)
{
	run(COMMAND("ktally", "list"));
	run(COMMAND("cat", "/dev/null"));
}

static inline uint32_t output_lines_with(const char *text)
{
	FILE *out = fopen("out", "re");
	uint32_t count = 0;
	char line[4096];

	if (!out)
		err(1, "out");
	while (fgets(line, sizeof(line), out))
		count += !!strstr(line, text);
	fclose(out);
	/* Or the next command would pay for emptying it. */
	unlink("out");
	return count;
}

/* The command must succeed, and print @lines lines that hold @text. */
static inline void time_command(const char *job, uint32_t lines, const char *text,
				const char *const *command)
{
	double start = cpu_ns();

	expect(0, run(command), job);
	job_done(job, start);
	expect(lines, output_lines_with(text), job);
}

/* Up to its first sample, with a ring of the default size. */
static inline void time_capture_start(const char *job, int device, uint32_t counters)
{
	struct ktally_selection selection = {
		.period_ns = KTALLY_MAX_PERIOD_NS,
		.patterns = COMMAND(MANY_PATTERN),
		.nr_patterns = 1,
	};
	struct ktally_status status;
	double start = cpu_ns();
	int capture = must(ktally_capture_open(device, NULL));

	must(ktally_capture_select(capture, &selection));
	must(ktally_capture_start(capture));
	job_done(job, start);
	must(ktally_capture_status(capture, &status));
	expect(counters, status.nr_counters, job);
	close(capture);
}

#endif
