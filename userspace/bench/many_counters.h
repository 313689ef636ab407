/* SPDX-License-Identifier: GPL-2.0 */
/* Many counters of every sort, and many processes that provide them. */
#ifndef BENCH_MANY_COUNTERS_H
#define BENCH_MANY_COUNTERS_H

#include <ktally/directory.h>

#include "bench.h"

/* Every key starts so, as none of a board's own does. run-each prunes them. */
#define MANY_PREFIX	"benchscale"
#define MANY_PATTERN	MANY_PREFIX "*"

struct many_counter {
	struct ktally_counter_info info;
	char category[64], name[64], key[128];
};

/* Counter number @n, the same each time. There is a new category for every 16 or so. */
static inline void many_describe(struct many_counter *counter, uint32_t n)
{
	static const char *const words[] = {
		"frames", "queue", "tensor", "cache", "dma", "stalls", "bytes", "latency", "decode",
		"retries", "weights", "count", "submitted", "ms", "evictions", "convolution", "tx",
	};
	static const char *const units[] = { "", "bytes", "us", "frames", "%", "KiB/s", "°C" };
	uint64_t bits = (n + 1) * 0x9e3779b97f4a7c15 >> 16;
	const char *first = words[bits % 17], *second = words[bits / 17 % 17];
	uint32_t group = (n + bits % 64) / 16;

	sprintf(counter->category, MANY_PREFIX " %s %u", words[group % 17], group);
	sprintf(counter->name, "%s %s %u", first, second, n);
	sprintf(counter->key, MANY_PREFIX "_%s_%u.%s_%s_%u", words[group % 17], group, first,
		second, n);
	counter->info = (struct ktally_counter_info){
		.category = counter->category,
		.name = counter->name,
		.units = units[bits % 7],
		.description = bits % 3 ? "What one stage of the pipeline has done so far" : NULL,
		.kind = bits % 5 ? KTALLY_COUNTER : KTALLY_GAUGE,
		.multiplier = { 1, bits % 11 ? 1 : 1000 },
	};
}

/* Counters @first and on, for the caller to free. */
static inline struct many_counter *many_describe_all(uint32_t first, uint32_t count)
{
	struct many_counter *counters = allocate(count + 1, sizeof(*counters));

	for (uint32_t i = 0; i < count; i++)
		many_describe(&counters[i], first + i);
	return counters;
}

/* Joins the counters, and adds 1 to each. */
static inline void many_provide(const struct many_counter *counters, uint32_t count)
{
	for (uint32_t i = 0; i < count; i++) {
		struct ktally_counter *counter = ktally_counter_register(&counters[i].info);

		must(counter ? 0 : -1);
		ktally_inc(counter);
	}
	if (count)
		need_module();
}

static inline int64_t many_total(int device, const char *key)
{
	struct ktally_entry *entry = ktally_lookup(device, key);
	int64_t total;

	must(entry ? 0 : -1);
	total = entry->value;
	free(entry);
	return total;
}

/* After @processes have provided them and ended, which takes their shares of gauges away. */
static inline void many_expect_left(int device, const struct many_counter *counters,
				    uint32_t count, uint32_t processes)
{
	for (uint32_t i = 0; i < count; i++)
		expect(counters[i].info.kind == KTALLY_GAUGE ? 0 : processes,
		       many_total(device, counters[i].key), counters[i].key);
}

static inline void many_prune(int device, uint32_t expected)
{
	uint32_t pruned, in_use;

	must(ktally_prune(device, (const char *[]){ MANY_PATTERN }, 1, &pruned, &in_use));
	expect(expected, pruned, "counters pruned");
}

/* Providers live until providers_stop() closes this, or until the benchmark dies. */
static int stop_pipe[2];

/* Returns once one more process provides @counters. */
static inline void providers_add(const struct many_counter *counters, uint32_t count)
{
	int ready[2];
	char byte;

	if ((!stop_pipe[1] && pipe(stop_pipe)) || pipe(ready))
		err(1, "pipe");
	if (!fork_or_die()) {
		close(stop_pipe[1]);
		close(ready[0]);
		many_provide(counters, count);
		_exit(write(ready[1], "", 1) != 1 || close(ready[1]) ||
		      read(stop_pipe[0], &byte, 1));
	}
	close(ready[1]);
	expect(1, read(ready[0], &byte, 1), "providers ready");
	close(ready[0]);
}

static inline void providers_stop(void)
{
	close(stop_pipe[0]);
	close(stop_pipe[1]);
	stop_pipe[1] = 0;
	reap();
}

#endif
