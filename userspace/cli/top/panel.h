/* SPDX-License-Identifier: GPL-2.0 */
/* All the meters, kept in step with the module. */
#ifndef CLI_TOP_PANEL_H
#define CLI_TOP_PANEL_H

#include "top/backend_poller.h"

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

#endif /* CLI_TOP_PANEL_H */
