/* SPDX-License-Identifier: GPL-2.0 */
/* Readings of one counter, or of one provider's share of it, and their recent past. */
#ifndef CLI_TOP_METER_H
#define CLI_TOP_METER_H

#include <stdbool.h>
#include <stddef.h>

#include <ktally/directory.h>

#include <analysis/base/map.h>
#include <analysis/print/number.h>

#define METER_HISTORY	64
/* In place of a provider's id. */
#define ALL_PROVIDERS	UINT64_MAX

struct meter_reading {
	int64_t value;
	uint64_t time;
	bool absent;	/* there is no value */
};

struct meter_id {
	uint64_t provider;
	uint32_t counter;
};

/**
 * struct meter - one row of the live view
 * @id: what it reads
 * @entry: the counter's definition, which the meter of its total owns
 * @pid: of a share's provider, or 0
 * @owner: that provider's name
 * @latest: the newest reading; its time is 0 if that is not known
 * @base: the reading that the next rate starts from; its time is 0 until there is one
 * @rate: raw change a second, or NAN
 * @rate_ns: the time that @rate covers
 * @stale: @latest is only the last value known
 * @present: it was found since the last meters_sweep()
 * @history: a counter's rates or a gauge's levels, scaled, newest first; NAN where unknown
 */
struct meter {
	struct meter_id id;
	struct ktally_entry *entry;
	int32_t pid;
	char owner[KTALLY_BACKEND_NAME_SIZE];
	struct meter_reading latest;
	struct meter_reading base;
	double rate;
	uint64_t rate_ns;
	bool stale;
	bool present;
	float history[METER_HISTORY];
};

/* Starts as zeros. meters_sweep() leaves @all in the order of display. */
struct meters {
	struct meter **all;
	size_t count;
	struct ktally_map by_id;
	bool unsorted;
};

struct meter *meters_find(const struct meters *meters, struct meter_id id);
struct meter *meters_add(struct meters *meters, struct meter_id id);

/* Drops the meters that are not present, and clears that mark on the rest. */
void meters_sweep(struct meters *meters);

/* Ends an interval at @now: works out the rate and adds to the history. */
void meter_advance(struct meter *meter, uint64_t now);

/* Its device or else its category; for a share, its provider's name. */
const char *meter_group(const struct meter *meter);
bool meters_share_group(const struct meter *a, const struct meter *b);

/* A counter that has not moved, or a gauge that has been 0, for all its history. */
bool meter_is_idle(const struct meter *meter);

/* Scaled; "-" if it has no rate, and "unknown" if it has no value. */
struct number_text meter_rate(const struct meter *meter);
struct number_text meter_value(const struct meter *meter);

#endif /* CLI_TOP_METER_H */
