// SPDX-License-Identifier: GPL-2.0
/*
 * A program to record. Its arguments are steps, each a word and one value:
 *
 *   use KEY       join a counter           define NAME  register test.NAME
 *   add N         add to it                set N        set this process's share
 *   touch FILE    create FILE              await FILE   wait until FILE exists
 *   catch FILE    create FILE, and from then on count SIGINT, SIGTERM and SIGHUP
 *   caught N      wait for N of those      tell FILE    write how many there were
 *   orphan -      go on in a child, once this process has gone
 *   nap N         sleep N tenths of a second, one by one, so that a stall uses up only one
 *   exit N        end with status N
 */
#include <err.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <ktally.h>

#define NAP_US		5000
#define TENTH_US	100000
/* A failed test must not leave this waiting for ever. */
#define LIFETIME_S	900

static volatile sig_atomic_t caught;

static void on_signal(int number __attribute__((unused)))
{
	caught++;
}

static void write_count(const char *path)
{
	FILE *file = fopen(path, "w");

	if (!file || fprintf(file, "%d\n", caught) < 0 || fclose(file))
		err(EXIT_FAILURE, "%s", path);
}

static void catch_signals(const char *path)
{
	signal(SIGINT, on_signal);
	signal(SIGTERM, on_signal);
	signal(SIGHUP, on_signal);
	write_count(path);
}

static void become_orphan(void)
{
	pid_t parent = getpid();

	if (fork())
		_exit(EXIT_SUCCESS);
	alarm(LIFETIME_S);
	setsid();
	while (getppid() == parent)
		usleep(NAP_US);
}

static struct ktally_counter *connected(struct ktally_counter *counter)
{
	if (!counter || ktally_connection_error())
		errx(EXIT_FAILURE, "%s", ktally_connection_error() ?: ktally_error());
	return counter;
}

static void take_step(const char *step, const char *value)
{
	struct ktally_counter_info info = { .category = "test", .name = value };
	long long number = strtoll(value, NULL, 10);
	static struct ktally_counter *counter;

	if (!strcmp(step, "use"))
		counter = connected(ktally_counter_find(value));
	else if (!strcmp(step, "define"))
		counter = connected(ktally_counter_register(&info));
	else if (!strcmp(step, "add"))
		ktally_add(counter, number);
	else if (!strcmp(step, "set"))
		ktally_set(counter, number);
	else if (!strcmp(step, "touch") || !strcmp(step, "tell"))
		write_count(value);
	else if (!strcmp(step, "await"))
		while (access(value, F_OK))
			usleep(NAP_US);
	else if (!strcmp(step, "catch"))
		catch_signals(value);
	else if (!strcmp(step, "caught"))
		while (caught < number)
			usleep(NAP_US);
	else if (!strcmp(step, "nap"))
		while (number--)
			usleep(TENTH_US);
	else if (!strcmp(step, "orphan"))
		become_orphan();
	else if (!strcmp(step, "exit"))
		exit(number);
	else
		errx(EXIT_FAILURE, "no step is called %s", step);
}

int main(int argc, char **argv)
{
	alarm(LIFETIME_S);
	for (int i = 1; i + 1 < argc; i += 2)
		take_step(argv[i], argv[i + 1]);
	return EXIT_SUCCESS;
}
