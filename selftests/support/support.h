/* SPDX-License-Identifier: GPL-2.0 */
/* What the C tests share. Each test case runs in a process of its own. */
#ifndef KTALLY_SELFTESTS_SUPPORT_H
#define KTALLY_SELFTESTS_SUPPORT_H

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include <ktally/capture.h>

#include "kselftest_harness.h"

/* A sanitizer on a busy host takes a case past the harness's 30 seconds. */
#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT 300

#define US	1000ULL
#define MS	(1000 * US)
#define HOUR	(3600000 * MS)

#define INFO(...) (&(struct ktally_counter_info){ __VA_ARGS__ })

/* For the steps around the thing under test, in any process. A failure fails the test. */
#define MUST(condition) do {								\
	if (!(condition))								\
		err(1, "%s:%d: %s (%s)", __FILE__, __LINE__, #condition, ktally_error());	\
} while (0)

static inline uint64_t clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * (1000 * MS) + now.tv_nsec;
}

static inline uint64_t now_ns(void)
{
	return clock_ns(CLOCK_MONOTONIC);
}

/* 32-bit Arm has none. */
static inline bool has_time_namespaces(void)
{
	return !access("/proc/self/ns/time", F_OK);
}

/* The last call failed with this errno, for a reason that holds these words. */
static inline bool failed_with(int error, const char *words)
{
	if (errno == error && strstr(ktally_error(), words))
		return true;
	fprintf(stderr, "# got errno %d, \"%s\"\n", errno, ktally_error());
	return false;
}

/* Tests reset the module, and load and unload modules. Nobody may get that by accident. */
static inline void require_test_machine(void)
{
	if (strcmp(getenv("KTALLY_TEST_MACHINE") ?: "", "1"))
		errx(1, "this test changes the running kernel; see docs/testing.md");
}

/*
 * The module waits half a second for a backend, and a guest can stall for longer. So a check that
 * relies on that wait may be tried again, and each retry is counted. Under --icount nothing stalls.
 */
static inline bool may_retry(const char *check)
{
	static int retries;

	if (*(getenv("KTALLY_ICOUNT") ?: "") || ++retries > 10)
		return false;
	fprintf(stderr, "# RETRIED %s\n", check);
	return true;
}

/* Bring the module to how it was loaded. */
static inline int open_fresh(void)
{
	int fd;

	require_test_machine();
	fd = ktally_open();
	MUST(fd >= 0 && !ktally_enable(fd) && !ktally_reset(fd));
	return fd;
}

static inline struct ktally_counter *must_register(const char *name, enum ktally_kind kind)
{
	struct ktally_counter *counter =
		ktally_counter_register(INFO(.category = "test", .name = name, .kind = kind));

	MUST(counter);
	return counter;
}

static inline uint32_t must_define(int fd, const char *name)
{
	uint32_t id;

	MUST(!ktally_define(fd, INFO(.category = "test", .name = name), &id));
	return id;
}

static inline const char *numbered(const char *prefix, int number)
{
	static char text[64];

	snprintf(text, sizeof(text), "%s%d", prefix, number);
	return text;
}

static inline struct ktally_value look_up(int fd, const char *key)
{
	struct ktally_entry *entry = ktally_lookup(fd, key);
	struct ktally_value found = { 0 };

	MUST(entry);
	found.id = entry->id;
	found.value = entry->value;
	free(entry);
	return found;
}

static inline int64_t total_of(int fd, const char *key)
{
	return look_up(fd, key).value;
}

static inline bool is_readable(int fd, int timeout_ms)
{
	return poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, timeout_ms) == 1;
}

static inline void move_to_cpu(int cpu)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(cpu, &cpus);
	MUST(!sched_setaffinity(0, sizeof(cpus), &cpus));
}

static inline pid_t must_fork(void)
{
	pid_t pid = fork();

	MUST(pid >= 0);
	return pid;
}

/* The exit status, or 128 plus the signal. */
static inline int reap(pid_t pid)
{
	int status;

	MUST(waitpid(pid, &status, 0) == pid);
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

/* A child calls hold_on() to wait, alive, until its parent has seen it do so and kills it. */
static inline void hold_on(void)
{
	kill(getpid(), SIGSTOP);
	_exit(1);
}

static inline void await_hold(pid_t pid)
{
	int status;

	MUST(waitpid(pid, &status, WUNTRACED) == pid && WIFSTOPPED(status));
}

static inline void kill_and_reap(pid_t pid)
{
	MUST(!kill(pid, SIGKILL) && reap(pid) == 128 + SIGKILL);
}

static inline void count_in_child(const char *name, int64_t amount)
{
	pid_t pid = must_fork();

	if (!pid) {
		ktally_add(must_register(name, KTALLY_COUNTER), amount);
		_exit(0);
	}
	MUST(!reap(pid));
}

/* The device as a member of its group would have it: opened by @uid, with no capability. */
static inline int open_as(int fd, uid_t uid)
{
	struct ktally_request req = { .size = sizeof(req) };
	int copy;

	MUST(!seteuid(uid));
	copy = syscall(SYS_ioctl, fd, KTALLY_IOC_REOPEN, &req);
	MUST(copy >= 0 && !seteuid(0));
	return copy;
}

static inline int64_t must_update(int fd, uint32_t id, uint32_t flags, int64_t value)
{
	MUST(!ktally_update(fd, id, flags, &value));
	return value;
}

#endif
