/* SPDX-License-Identifier: GPL-2.0 */
/* Where a device's work is drawn. What overlaps on one track goes in separate lanes. */
#ifndef CLI_FORMATS_DEVICE_TRACKS_H
#define CLI_FORMATS_DEVICE_TRACKS_H

#include <ktally/decoder.h>

enum device_work {
	DEVICE_JOBS,
	DEVICE_DRIVER_SPANS,
	DEVICE_QUEUE,
};

/* @number counts the devices from 0. */
struct device {
	uint32_t backend_id;
	const char *name;
	size_t number;
	void *tracks;
	void *state;
};

/**
 * struct device_track - one kind of work on one core; a queue serves all cores
 * @work: the kind
 * @core: the core
 * @device: whose it is
 * @title: such as "core 1"
 * @lane_ends: when each lane becomes free
 * @nr_lanes: how many there are
 * @next_spare: which of the higher lanes is tried next
 * @state: NULL at first, as is the device's; for the caller to use
 */
struct device_track {
	enum device_work work;
	uint32_t core;
	struct device *device;
	char *title;
	uint64_t *lane_ends;
	size_t nr_lanes;
	size_t next_spare;
	void *state;
};

/* Starts as zeros. */
struct devices {
	void *tree;
	size_t count;
};

struct device_track *device_track_of(struct devices *devices, const struct ktally_job_info *job,
				     enum device_work work);

/* Returns a lane in which everything so far ends by @begin; a new one if need be. */
size_t device_track_place(struct device_track *track, uint64_t begin, uint64_t end);

#endif /* CLI_FORMATS_DEVICE_TRACKS_H */
