// SPDX-License-Identifier: GPL-2.0
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "capture/series.h"
#include "directory/definition.h"
#include "util/allocate.h"
#include "util/order.h"
#include "util/text.h"

/**
 * struct source - one id. A key has several if it was pruned and defined again
 * @id: the id
 * @value: its last value; unsigned, so that differences wrap
 * @unread: every value so far was stale or absent, so there is none to subtract
 * @series: what it feeds
 * @successor: the source that followed it last time
 */
struct source {
	uint32_t id;
	uint64_t value;
	bool unread;
	struct series *series;
	struct source *successor;
};

static int compare_ids(const void *a, const void *b)
{
	return order_of(((const struct source *)a)->id, ((const struct source *)b)->id);
}

static int compare_keys(const void *a, const void *b)
{
	return strcmp(((const struct series *)a)->entry.info.key,
		      ((const struct series *)b)->entry.info.key);
}

static struct source *find_source(const struct series_set *set, uint32_t id)
{
	struct source **node = tfind(&(struct source){ .id = id }, &set->by_id, compare_ids);

	return node ? *node : NULL;
}

struct series *series_of_id(const struct series_set *set, uint32_t id)
{
	const struct source *source = find_source(set, id);

	return source ? source->series : NULL;
}

static struct series *find_or_add_series(struct series_set *set, const char *key)
{
	struct series *series = allocated(calloc(1, sizeof(*series)));
	struct series **node;

	series->entry.info.key = text_valid(key);
	node = allocated(tsearch(series, &set->by_key, compare_keys));
	if (*node != series) {
		free((char *)series->entry.info.key);
		free(series);
		return *node;
	}
	set->all = grow_array(set->all, set->count, sizeof(struct series *));
	set->sampled = grow_array(set->sampled, set->count, sizeof(struct series *));
	set->paused = grow_array(set->paused, set->count, sizeof(struct series *));
	set->all[set->count++] = series;
	return series;
}

/*
 * A key can pass between processes and a driver, whose counts are not the same
 * thing. Exports have written the first by then, so the second gets another key.
 */
static struct series *series_for(struct series_set *set, const char *key, uint32_t flags)
{
	struct series *first = find_or_add_series(set, key), *second;
	bool of_driver = flags & KTALLY_COUNTER_DRIVER;
	char *apart;

	/* A series that has no cores has no definition yet. */
	if (!first->entry.info.cores || !((first->entry.flags ^ flags) & KTALLY_COUNTER_DRIVER))
		return first;
	apart = format_text("%s@%s", key, of_driver ? "driver" : "process");
	second = find_or_add_series(set, apart);
	free(apart);
	if (of_driver)
		second->displaced = first;
	return second;
}

void series_favour_drivers(struct series_set *set)
{
	for (size_t i = 0; i < set->count; i++) {
		struct series *series = set->all[i], *displaced = series->displaced;

		if (!displaced)
			continue;
		free((char *)series->entry.info.key);
		series->entry.info.key = displaced->entry.info.key;
		displaced->entry.info.key = format_text("%s@process", series->entry.info.key);
	}
}

static void adopt_definition(struct series *series, const struct ktally_entry *entry)
{
	struct ktally_counter_info *info = &series->entry.info;

	info->kind = entry->info.kind;
	info->interpolation = entry->info.interpolation;
	info->multiplier = entry->info.multiplier;
	info->cores = entry->info.cores;
	series->entry.core = entry->core;
	series->entry.flags = entry->flags;
	series->entry.time = entry->time;
	series->stale = entry->flags & KTALLY_COUNTER_STALE;
}

/* Adds the series' value and flags to its sum, or takes them out if @sign is -1. */
static void count_in_sum(const struct series *series, int sign)
{
	struct series *sum = series->sum;

	if (!sum)
		return;
	sum->entry.value += sign * (uint64_t)series->entry.value;
	sum->nr_stale_parts += series->flags & KTALLY_VALUE_STALE ? sign : 0;
	sum->nr_absent_parts += series->flags & KTALLY_VALUE_ABSENT ? sign : 0;
	sum->flags = (sum->nr_stale_parts ? KTALLY_VALUE_STALE : 0) |
		     (sum->nr_absent_parts == sum->nr_parts ? KTALLY_VALUE_ABSENT : 0);
}

static inline void set_value(struct series *series, uint64_t value, uint32_t flags)
{
	/* Nearly every value is fresh, as was the one before. */
	if (!(flags | series->flags)) {
		if (series->sum)
			series->sum->entry.value += value - series->entry.value;
		series->entry.value = value;
		return;
	}
	count_in_sum(series, -1);
	series->flags = flags & (KTALLY_VALUE_STALE | KTALLY_VALUE_ABSENT);
	series->entry.value = flags & KTALLY_VALUE_ABSENT &&
			      series->entry.info.kind == KTALLY_GAUGE ? 0 : value;
	count_in_sum(series, 1);
}

/* Its key has been defined again, with another number of cores. */
static void drop_parts(struct series *sum)
{
	for (struct series *part = sum->parts; part; part = part->next_part)
		part->sum = NULL;
	sum->parts = NULL;
	sum->nr_parts = 0;
	sum->nr_stale_parts = 0;
	sum->nr_absent_parts = 0;
}

static void join_sum(struct series_set *set, struct series *series,
		     const struct ktally_entry *entry)
{
	char *key = definition_key(entry);
	struct series *sum = series->sum ?: series_for(set, key, entry->flags);

	free(key);
	if (sum == series)
		return;
	if (sum->entry.info.cores != entry->info.cores)
		drop_parts(sum);
	if (!series->sum) {
		if (!sum->nr_parts++)
			sum->entry.value = 0;
		series->sum = sum;
		series->next_part = sum->parts;
		sum->parts = series;
		count_in_sum(series, 1);
	}
	adopt_definition(sum, entry);
	/* One past the last core stands for all of them. */
	sum->entry.core = entry->info.cores;
}

static struct source *add_source(struct series_set *set, const struct ktally_entry *entry)
{
	struct source *source = allocated(calloc(1, sizeof(*source)));
	struct series *series = series_for(set, entry->info.key, entry->flags);
	uint32_t stale = entry->flags & KTALLY_COUNTER_STALE ? KTALLY_VALUE_STALE : 0;
	uint32_t absent = entry->flags & KTALLY_COUNTER_ABSENT ? KTALLY_VALUE_ABSENT : 0;

	source->id = entry->id;
	source->value = entry->value;
	/* A counter that has no value yet counts from that of its definition. */
	source->unread = stale || (absent && entry->info.kind == KTALLY_GAUGE);
	source->series = series;
	allocated(tsearch(source, &set->by_id, compare_ids));

	drop_parts(series);
	adopt_definition(series, entry);
	series->entry.id = entry->id;
	if (set->keep_sums && entry->info.cores > 1)
		join_sum(set, series, entry);
	set_value(series, entry->value, stale | absent);
	return source;
}

struct series *series_define(struct series_set *set, const struct ktally_entry *entry)
{
	struct source *source = find_source(set, entry->id) ?: add_source(set, entry);
	struct series *series = source->series;

	definition_copy_text(&series->entry.info, &entry->info);
	if (series->sum)
		definition_copy_text(&series->sum->entry.info, &entry->info);
	return series;
}

/* @end is that of the sample's list. Returns the new one. */
static inline struct series **add_to_sample(struct series **end, bool is_paused,
					    struct series *series, uint64_t delta, bool stale)
{
	if (series->in_sample[is_paused]) {
		series->delta += delta;
		series->stale |= stale;
		return end;
	}
	if (is_paused) {
		series->paused_delta = series->delta;
		series->paused_stale = series->stale;
	}
	series->in_sample[is_paused] = true;
	series->delta = delta;
	series->stale = stale;
	*end = series;
	return end + 1;
}

/* Samples mostly repeat one order, so the tree is seldom searched. */
static struct source *next_source(const struct series_set *set, struct source *last, uint32_t id)
{
	struct source *source = last ? last->successor : NULL;

	if (!source || source->id != id) {
		source = find_source(set, id);
		if (last)
			last->successor = source;
	}
	return source;
}

void series_take_values(struct series_set *set, const struct ktally_value *values, size_t count)
{
	struct source *source = set->last_source;
	const bool is_paused = set->is_paused;
	struct series **end;

	if (!set->count) {
		set->undefined += count;
		return;
	}
	end = set->sampled + set->nr_sampled;
	for (const struct ktally_value *value = values; value < values + count; value++) {
		bool stale = value->flags & KTALLY_VALUE_STALE;
		struct series *series;
		uint64_t delta = 0;

		source = next_source(set, source, value->id);
		if (!source) {
			set->undefined++;
			continue;
		}
		series = source->series;
		if (!(value->flags & KTALLY_VALUE_ABSENT)) {
			delta = source->unread ? 0 : value->value - source->value;
			source->unread &= stale;
			source->value = value->value;
		}
		/* An id that has been replaced still brings its change, but not the level. */
		if (source->id == series->entry.id)
			set_value(series, source->value, value->flags);
		end = add_to_sample(end, is_paused, series, delta, stale);
		if (series->sum)
			end = add_to_sample(end, is_paused, series->sum, delta, stale);
	}
	set->last_source = source;
	set->nr_sampled = end - set->sampled;
}

static void swap_samples(struct series_set *set)
{
	struct series **sampled = set->sampled;

	set->sampled = set->paused;
	set->paused = sampled;
}

void series_pause_sample(struct series_set *set)
{
	swap_samples(set);
	set->nr_paused = set->nr_sampled;
	set->nr_sampled = 0;
	set->is_paused = true;
}

void series_end_sample(struct series_set *set)
{
	const bool is_paused = set->is_paused;

	for (size_t i = 0, count = set->nr_sampled; i < count; i++) {
		struct series *series = set->sampled[i];

		series->in_sample[is_paused] = false;
		if (is_paused && series->in_sample[false]) {
			series->delta = series->paused_delta;
			series->stale = series->paused_stale;
		}
	}
	set->nr_sampled = 0;
	if (!is_paused)
		return;
	swap_samples(set);
	set->nr_sampled = set->nr_paused;
	set->is_paused = false;
}
