// SPDX-License-Identifier: GPL-2.0
/*
 * A tick as a task feels it, interrupt and all: a loop reads the clock, and the figure is the
 * median gap in its readings. The peers are a timer that only re-arms, and a perf group that a
 * cpu-clock leader samples, as with "perf record -e {...}:S". Its members are the cheapest events.
 */
#include <fcntl.h>
#include <math.h>
#include <sys/mman.h>
#include <sys/sysinfo.h>

#include <ktally/capture.h>

#include "bench.h"
#include "events.h"

#define PERIOD_US	100
#define LEAST_GAP_NS	400
#define GROUP_SIZE	64
#define PERF_RING_SIZE	(1 << 20)
#define MODULE_NAME	"ktally_bench"

static double tick_ns(void)
{
	double gaps[BATCHES], before = now_ns(), turn = INFINITY;

	for (int found = 0; found < BATCHES;) {
		double now = now_ns();

		if (now - before > turn + LEAST_GAP_NS)
			gaps[found++] = now - before - turn;
		else
			turn = now - before;
		before = now;
	}
	return median(gaps);
}

static void load_driver(int counters, int period_us)
{
	char path[4096], parameters[64];
	int file;

	snprintf(path, sizeof(path), "%s/" MODULE_NAME ".ko", getenv("KTALLY_MODULES"));
	snprintf(parameters, sizeof(parameters), "counters=%d period_us=%d", counters, period_us);
	file = open(path, O_RDONLY);
	if (file < 0 || syscall(SYS_finit_module, file, parameters, 0))
		err(1, "cannot load %s", path);
	close(file);
}

static void unload_driver(void)
{
	if (syscall(SYS_delete_module, MODULE_NAME, 0))
		err(1, "cannot unload " MODULE_NAME);
}

static double empty_tick_ns(void)
{
	double ns;

	load_driver(1, PERIOD_US);
	ns = tick_ns();
	unload_driver();
	return ns;
}

static double perf_tick_ns(void)
{
	size_t size = PERF_RING_SIZE + getpagesize();
	struct perf_event_mmap_page *ring;
	int events[GROUP_SIZE + 1];
	double ns;

	events[0] = open_event((struct perf_event_attr){
		.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = PERIOD_US * 1000ULL,
		.sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_READ,
		.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_ID,
	}, -1);
	for (int i = 1; i <= GROUP_SIZE; i++)
		events[i] = open_event(page_faults, events[0]);
	ring = mmap(NULL, size, PROT_READ, MAP_SHARED, events[0], 0);
	if (ring == MAP_FAILED)
		err(1, "cannot map perf's ring");
	ns = tick_ns();
	if (ring->data_head < BATCHES / 2 * sizeof(struct ktally_value) * GROUP_SIZE)
		errx(1, "perf took too few samples");
	munmap(ring, size);
	for (int i = GROUP_SIZE; i >= 0; i--)
		close(events[i]);
	return ns;
}

/* Nothing adds meanwhile, so every sample must sum to what the definitions did. */
static void check_samples(int capture, int counters)
{
	struct ktally_reader *reader = ktally_reader_from_capture(capture);
	int64_t defined = 0, sampled = 0, nr_values = 0, nr_samples;
	const struct ktally_record *record;
	struct ktally_entry entry;

	while (reader && ktally_reader_next(reader, &record) > 0) {
		const struct ktally_record_sample *sample = (const void *)record;

		if (record->type == KTALLY_RECORD_COUNTER && !ktally_entry_decode(record, &entry))
			defined += entry.value;
		if (record->type != KTALLY_RECORD_SAMPLE)
			continue;
		for (size_t i = 0; i < ktally_sample_count(record); i++, nr_values++)
			sampled += sample->values[i].value;
	}
	nr_samples = nr_values / counters;
	if (!defined || nr_samples < BATCHES / 2 || sampled != nr_samples * defined)
		errx(1, "the samples are wrong");
	ktally_reader_free(reader);
}

static double capture_tick_ns(const char *key, int counters)
{
	int fd = must(ktally_open()), capture = must(ktally_capture_open(fd, NULL));
	struct ktally_selection selection = {
		.period_ns = PERIOD_US * 1000ULL, .patterns = &key, .nr_patterns = 1,
	};
	double ns;

	must(ktally_capture_select(capture, &selection));
	/* The module keeps its ticks away from the CPUs that the starting task is bound to. */
	stay_on_cpu(get_nprocs() - 1);
	must(ktally_capture_start(capture));
	stay_on_cpu(0);
	ns = tick_ns();
	ktally_capture_stop(capture);
	check_samples(capture, counters);
	close(capture);
	close(fd);
	return ns;
}

static double process_tick_ns(int counters)
{
	struct ktally_counter *counter;
	char key[64];

	snprintf(key, sizeof(key), BENCH_CATEGORY ".ticked%d", counters);
	counter = bench_counter(strchr(key, '.') + 1, counters);
	for (int core = 0; core < counters; core++)
		ktally_add(ktally_counter_core(counter, core), core + 1);
	return capture_tick_ns(key, counters);
}

static double driver_tick_ns(int counters)
{
	double ns;

	load_driver(counters, 0);
	ns = capture_tick_ns(BENCH_CATEGORY ".driver", counters);
	unload_driver();
	return ns;
}

static void measure(const char *provider, double (*tick)(int counters), double empty)
{
	double few = tick(8), usual = tick(64), many = tick(640);

	print_result(few - empty, "ns", "tick.%s.8.over_empty", provider);
	print_result(usual - empty, "ns", "tick.%s.64.over_empty", provider);
	print_result(many - empty, "ns", "tick.%s.640.over_empty", provider);
	print_result(usual, "ns", "tick.%s.64", provider);
	print_result((many - usual) / (640 - 64), "ns", "tick.%s.each_value", provider);
}

int main(void)
{
	double empty;

	stay_on_cpu(0);
	empty = empty_tick_ns();
	print_result(empty, "ns", "tick.empty");
	print_result(perf_tick_ns(), "ns", "tick.perf_group.64");
	measure("process", process_tick_ns, empty);
	measure("driver", driver_tick_ns, empty);
	return 0;
}
