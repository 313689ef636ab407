/* SPDX-License-Identifier: GPL-2.0 */
/* A capture's counters by key, and the ids that feed them. */
#ifndef CLI_CAPTURE_SERIES_H
#define CLI_CAPTURE_SERIES_H

#include <stdbool.h>
#include <stddef.h>

#include <ktally/directory.h>

/**
 * struct series - one key's values through a capture
 * @entry: its newest definition, in valid UTF-8, and its newest value
 * @delta: the change that the current sample brings
 * @stale: that value, or the one in its first definition, is only the last that was known
 * @flags: KTALLY_VALUE_STALE and KTALLY_VALUE_ABSENT, as its newest value has them. A sum is
 *	stale if any part is, and absent if all are
 * @in_sample: the sample has a value for it; the second is for one that has paused another
 * @paused_delta: what the paused sample brings, if both have a value for it
 * @paused_stale: likewise
 * @sum: for one core of a counter, the series of all the cores, if sums are kept
 * @displaced: for a driver's, the processes' series that had its key first, or NULL
 * @parts: for a sum, the first in the list of the series that feed it
 * @next_part: for a core, the next in that list
 * @nr_parts: the length of the list
 * @nr_stale_parts: how many of those are stale now
 * @nr_absent_parts: and how many are absent; a gauge's sum is that of the others
 * @state: for the replay's visitor to use
 * @onlooker_state: and for its onlooker
 */
struct series {
	struct ktally_entry entry;
	int64_t delta;
	bool stale;
	uint32_t flags;
	bool in_sample[2];
	int64_t paused_delta;
	bool paused_stale;
	struct series *sum;
	struct series *displaced;
	struct series *parts;
	struct series *next_part;
	uint32_t nr_parts;
	uint32_t nr_stale_parts;
	uint32_t nr_absent_parts;
	void *state;
	void *onlooker_state;
};

/**
 * struct series_set - all the series; starts as zeros but for @keep_sums
 * @keep_sums: give each per-core counter a series for the sum of its cores
 * @all: in order of first definition
 * @count: how many
 * @sampled: those in the current sample, each once
 * @nr_sampled: how many
 * @is_paused: a sample has been put aside
 * @paused: its series
 * @nr_paused: how many
 * @undefined: values whose id had no definition
 * @by_key: a tree of series
 * @by_id: a tree of sources
 * @last_source: the one that took the last value
 */
struct series_set {
	bool keep_sums;
	struct series **all;
	size_t count;
	struct series **sampled;
	size_t nr_sampled;
	bool is_paused;
	struct series **paused;
	size_t nr_paused;
	uint64_t undefined;
	void *by_key;
	void *by_id;
	struct source *last_source;
};

/* It has no value now, whatever its entry holds. */
static inline bool series_is_absent(const struct series *series)
{
	return series->flags & KTALLY_VALUE_ABSENT;
}

/* Its value now is a real reading. */
static inline bool series_is_fresh(const struct series *series)
{
	return !series->stale && !series->flags;
}

/* Takes in a counter record, and returns the series that it defines or rewords. */
struct series *series_define(struct series_set *set, const struct ktally_entry *entry);

/* Adds values to the current sample. */
void series_take_values(struct series_set *set, const struct ktally_value *values, size_t count);
void series_end_sample(struct series_set *set);

/* Put the current sample aside, however large, until the next one has ended. */
void series_pause_sample(struct series_set *set);

/* After the last record: give a driver's series the plain key, even if it came second. */
void series_favour_drivers(struct series_set *set);

/* The series that @id feeds, or NULL. */
struct series *series_of_id(const struct series_set *set, uint32_t id);

#endif /* CLI_CAPTURE_SERIES_H */
