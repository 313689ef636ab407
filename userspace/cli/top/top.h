/* SPDX-License-Identifier: GPL-2.0 */
#ifndef CLI_TOP_H
#define CLI_TOP_H

#include <stdbool.h>
#include <stddef.h>

#include <ktally/capture.h>
#include <ktally/directory.h>

#include <analysis/base/map.h>
#include <analysis/print/number.h>

#include "directory/directory.h"

/* meter.c: readings of one counter, or of one provider's share of it, and their recent past. */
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

/*
 * backend_poller.c: backends report polled and pushed counters only while a capture selects them,
 * and only a capture says when each value was read. This keeps one running.
 */

/**
 * struct backend_poller - starts as zeros
 * @reader: of the capture, or NULL while there is none
 * @capture: its descriptor
 * @trouble: why there is none, or why a backend refused; otherwise NULL
 */
struct backend_poller {
	struct ktally_reader *reader;
	int capture;
	char *trouble;
};

/* Does nothing while the capture runs. No patterns means every counter. */
void backend_poller_start(struct backend_poller *poller, int device,
			  const struct patterns *patterns, uint64_t interval_ns);
void backend_poller_stop(struct backend_poller *poller);

/* Gives the readings that have come to the meters of the reported counters. */
void backend_poller_collect(struct backend_poller *poller, const struct meters *totals);

static inline bool is_reported(const struct meter *meter)
{
	return meter->entry->flags & KTALLY_COUNTER_REPORTED;
}

/* panel.c: all the meters, kept in step with the module. */
enum grouping {
	BY_DEVICE,
	BY_PROCESS,
	NR_GROUPINGS
};

/**
 * struct panel - fill in the fields up to @with_shares and leave the rest zero
 * @device: from ktally_open()
 * @patterns: the counters to show; none means all
 * @interval_ns: between refreshes
 * @count: intervals to show, or 0 for no end
 * @grouping: the one on show
 * @active_only: idle meters are hidden
 * @with_shares: keep the meters for BY_PROCESS too
 * @meters: totals for BY_DEVICE, and shares for BY_PROCESS
 * @poller: the source of polled and pushed values
 * @listed: what the module said of itself when the directory was last read
 * @refreshes: how many there have been
 * @started: the time of the first
 * @refreshed: that of the last
 * @due: that of the next
 */
struct panel {
	int device;
	struct patterns patterns;
	uint64_t interval_ns;
	uint64_t count;
	enum grouping grouping;
	bool active_only;
	bool with_shares;
	struct meters meters[NR_GROUPINGS];
	struct backend_poller poller;
	struct ktally_info listed;
	uint64_t refreshes;
	uint64_t started;
	uint64_t refreshed;
	uint64_t due;
};

/* Returns 0, or -1 with the reason in ktally_error(). */
int panel_refresh(struct panel *panel);

/* The first refresh only gives the rates their base. */
static inline bool panel_is_finished(const struct panel *panel)
{
	return panel->count && panel->refreshes > panel->count;
}

static inline bool panel_shows(const struct panel *panel, const struct meter *meter)
{
	return !panel->active_only || !meter_is_idle(meter);
}

/* The two ways to show a panel until it is finished. They return the exit status. */
int show_as_lines(struct panel *panel);
int show_on_screen(struct panel *panel);

/* view.c: the panel's meters under their headings, and the cursor's place among them. */

/* A heading is that of its meter's group. */
struct row {
	const struct meter *meter;
	bool heading;
};

/**
 * struct view - starts as zeros but for @panel
 * @panel: what it shows
 * @rows: all of them, on screen or not
 * @nr_rows: how many
 * @nr_meters: how many are not headings
 * @top: the first row on screen
 * @cursor: the selected row
 * @selected: its meter, which the cursor follows when rows come and go
 */
struct view {
	struct panel *panel;
	struct row *rows;
	size_t nr_rows;
	size_t nr_meters;
	size_t top;
	size_t cursor;
	struct meter_id selected;
};

/* Makes the rows anew. Needed after any change to the panel. */
void view_arrange(struct view *view);

/* Moves the cursor by so many rows, as far as there are any. */
void view_move(struct view *view, long rows);

/* Brings the cursor into a window of @height rows. */
void view_scroll(struct view *view, size_t height);

/* draw.c: paints a view with ncurses, at any size of terminal. */
void draw_prepare_colours(void);
void draw_view(struct view *view);

/* How many rows fit between the headers and the footers; at least 1. */
int draw_page_height(void);

#endif /* CLI_TOP_H */
