/* SPDX-License-Identifier: GPL-2.0 */
/* Where a device's work is drawn. What overlaps on one track goes in separate lanes. */
#ifndef CLI_CAPTURE_DEVICE_TRACKS_H
#define CLI_CAPTURE_DEVICE_TRACKS_H

#include <ktally/decoder.h>

#include "capture/lanes.h"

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
 * @lanes: those in use
 * @state: NULL at first, as is the device's; for the caller to use
 */
struct device_track {
	enum device_work work;
	uint32_t core;
	struct device *device;
	char *title;
	struct lanes lanes;
	void *state;
};

/* Starts as zeros. */
struct devices {
	void *tree;
	size_t count;
};

struct device_track *device_track_of(struct devices *devices, const struct ktally_job_info *job,
				     enum device_work work);

#endif /* CLI_CAPTURE_DEVICE_TRACKS_H */
