// SPDX-License-Identifier: GPL-2.0
/* ktally_system.ko against /proc/stat and /proc/meminfo. It needs two CPUs. */
#include <sys/mman.h>

#include "files.h"
#include "recording.h"
#include "test_driver.h"

#define PERIOD_NS	(5 * MS)
#define MIB		(1LL << 20)
/* /proc/stat cuts idle and iowait to 10 ms each, and without NO_HZ they lag by a tick. */
#define STAT_ERROR_NS	((int64_t)(30 * MS))

#define SUBJECT		1
#define SUBJECT_BUSY	"system.cpu_busy.core1"

/* What /proc said just before and just after the backend's reading. */
struct bracket {
	int64_t before, reading, after;
};

/* The sum of a line's numbers from @first to @last, where 0 is the one after @label. */
static int64_t sum_in_proc(const char *path, const char *label, int first, int last)
{
	FILE *file = fopen(path, "r");
	char *line = NULL, *next;
	int64_t sum = 0;
	size_t size;

	do {
		MUST(file && getline(&line, &size, file) > 0);
	} while (strncmp(line, label, strlen(label)));
	next = line + strlen(label);
	for (int i = 0; i <= last && *next == ' '; i++) {
		int64_t number = strtoll(next, &next, 10);

		sum += i >= first ? number : 0;
	}
	free(line);
	fclose(file);
	return sum;
}

static int64_t proc_idle(void)
{
	return sum_in_proc("/proc/stat", "cpu1", 3, 4) * (1000 * MS / sysconf(_SC_CLK_TCK));
}

static int64_t proc_interrupts(void)
{
	return sum_in_proc("/proc/stat", "intr", 1, INT32_MAX);
}

static int64_t proc_available(void)
{
	return sum_in_proc("/proc/meminfo", "MemAvailable:", 0, 0) * 1024;
}

/*
 * This test runs on CPU 0, so each poll moves that total. The second began after the call, and
 * has stored its other values too once the third shows.
 */
static void await_poll(int fd)
{
	for (int i = 0; i < 3; i++) {
		int64_t last = total_of(fd, "system.cpu_busy.core0");

		AWAIT(total_of(fd, "system.cpu_busy.core0") != last);
	}
}

/* The time not idle only rises, so the earlier clock goes with the later idle time. */
static struct bracket read_busy(int fd)
{
	struct bracket busy = { .before = now_ns() };

	busy.before -= proc_idle();
	await_poll(fd);
	busy.reading = total_of(fd, SUBJECT_BUSY);
	busy.after = -proc_idle();
	busy.after += now_ns();
	return busy;
}

static bool agree(struct bracket first, struct bracket last)
{
	int64_t least = last.before - first.after, most = last.after - first.before;
	int64_t change = last.reading - first.reading;

	if (change >= least - STAT_ERROR_NS && change <= most + STAT_ERROR_NS)
		return true;
	fprintf(stderr, "# %lld is not between %lld and %lld\n", (long long)change,
		(long long)least, (long long)most);
	return false;
}

static void spin_on_subject(uint64_t ns)
{
	move_to_cpu(SUBJECT);
	for (uint64_t end = now_ns() + ns; now_ns() < end;)
		;
	move_to_cpu(0);
}

/* Reads the rest of a stopped capture. Returns -1 if some interval was outside 0 to 100%. */
static int count_possible_readings(struct recording *recording, uint32_t id)
{
	const struct ktally_record *record;
	int64_t last_value = 0, last_time = 0;
	int count = 0;

	while (ktally_reader_next(recording->reader, &record) > 0) {
		const struct ktally_record_sample *sample = (const void *)record;

		if (record->type != KTALLY_RECORD_SAMPLE ||
		    !(record->flags & KTALLY_SAMPLE_REPORTED))
			continue;
		for (size_t i = 0; i < ktally_sample_count(record); i++) {
			int64_t busy = sample->values[i].value - last_value;

			if (sample->values[i].id != id)
				continue;
			if (count++ && (busy < 0 || busy > (int64_t)record->time - last_time))
				return -1;
			last_value = sample->values[i].value;
			last_time = record->time;
		}
	}
	return count;
}

FIXTURE(system) {
	int fd;
	struct recording recording;
};

FIXTURE_SETUP(system)
{
	move_to_cpu(0);
	self->fd = open_fresh();
	load_module("ktally_system", "");
	start(&self->recording, self->fd, "system.*", PERIOD_NS, NULL);
}

FIXTURE_TEARDOWN(system)
{
	set_cpu1_online(true);
	EXPECT_EQ(0, unload_module("ktally_system"));
}

TEST_F(system, busy_time_agrees_on_a_busy_and_on_an_idle_cpu)
{
	struct bracket first = read_busy(self->fd), spun, slept;

	spin_on_subject(400 * MS);
	spun = read_busy(self->fd);
	EXPECT_TRUE(agree(first, spun));
	EXPECT_GE(spun.reading - first.reading, (int64_t)(400 * MS) - STAT_ERROR_NS);

	usleep(400000);
	slept = read_busy(self->fd);
	EXPECT_TRUE(agree(spun, slept));

	MUST(!ktally_capture_stop(self->recording.fd));
	EXPECT_GT(count_possible_readings(&self->recording, look_up(self->fd, SUBJECT_BUSY).id), 6);
}

TEST_F(system, time_offline_is_not_busy)
{
	struct bracket back;
	uint64_t since;
	int64_t parked;

	set_cpu1_online(false);
	await_poll(self->fd);
	parked = total_of(self->fd, SUBJECT_BUSY);
	usleep(300000);
	EXPECT_EQ(parked, total_of(self->fd, SUBJECT_BUSY));

	since = now_ns();
	set_cpu1_online(true);
	back = read_busy(self->fd);
	EXPECT_LE(back.reading - parked, (int64_t)(now_ns() - since));
	spin_on_subject(200 * MS);
	EXPECT_TRUE(agree(back, read_busy(self->fd)));

	MUST(!ktally_capture_stop(self->recording.fd));
	EXPECT_GT(count_possible_readings(&self->recording, look_up(self->fd, SUBJECT_BUSY).id), 6);
}

TEST_F(system, interrupts_agree)
{
	struct bracket interrupts = { .before = proc_interrupts() };
	struct ktally_info info;

	/* musl's sysconf() counts only the CPUs that this test may run on. */
	ASSERT_EQ(0, ktally_get_info(self->fd, &info));
	await_poll(self->fd);
	for (int cpu = 0; cpu < (int)info.nr_cpus; cpu++)
		interrupts.reading += total_of(self->fd, numbered("system.interrupts.core", cpu));
	interrupts.after = proc_interrupts();
	EXPECT_GT(interrupts.before, 0);
	EXPECT_GE(interrupts.reading, interrupts.before);
	/* The kernel's sum also has the sources that were freed since. */
	EXPECT_LE(interrupts.reading, interrupts.after + interrupts.after / 100);
}

/* Memory can move between the two readings, so one pair may differ. */
static int64_t await_agreed_memory(int fd)
{
	int64_t available;

	AWAIT((available = total_of(fd, "system.memory_available"),
	       llabs(available - proc_available()) < 4 * MIB));
	return available;
}

TEST_F(system, available_memory_agrees_as_it_falls)
{
	int64_t goal = await_agreed_memory(self->fd) - 64 * MIB;

	/* Any part of a mapping may come from the per-CPU lists, which neither figure includes. */
	while (await_agreed_memory(self->fd) > goal)
		ASSERT_NE(MAP_FAILED, mmap(NULL, 32 * MIB, PROT_READ | PROT_WRITE,
					   MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0));
}

TEST_HARNESS_MAIN
