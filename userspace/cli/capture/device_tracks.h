/* SPDX-License-Identifier: GPL-2.0 */
/* Where a device's work is drawn. What overlaps on one track goes in separate lanes. */
#ifndef CLI_CAPTURE_DEVICE_TRACKS_H
#define CLI_CAPTURE_DEVICE_TRACKS_H

#include <ktally/decoder.h>

#include <analysis/base/map.h>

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
	struct ktally_map tracks;
	void *state;
};

/* One kind of work on one core; a queue serves all cores. */
struct device_track {
	enum device_work work;
	uint32_t core;
	struct device *device;	/* whose it is */
	char *title;		/* such as "core 1" */
	struct lanes lanes;	/* those in use */
	void *state;		/* NULL at first, as is the device's; for the caller to use */
};

/* Starts as zeros. */
struct devices {
	void *tree;
	size_t count;
};

struct device_track *device_track_of(struct devices *devices, const struct ktally_job_info *job,
				     enum device_work work);

#endif /* CLI_CAPTURE_DEVICE_TRACKS_H */
