// SPDX-License-Identifier: GPL-2.0
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "allocate.h"
#include "formats/device_tracks.h"
#include "order.h"

/* The lanes past these are taken in turn, so that a deep queue needs no long search. */
#define SEARCHED_LANES 64

static int compare_devices(const void *a, const void *b)
{
	const struct device *left = a, *right = b;

	return order_of(left->backend_id, right->backend_id) ?: strcmp(left->name, right->name);
}

static int compare_tracks(const void *a, const void *b)
{
	const struct device_track *left = a, *right = b;

	return order_of(left->work, right->work) ?: order_of(left->core, right->core);
}

static struct device *device_of(struct devices *devices, const struct ktally_job_info *job)
{
	struct device wanted = { .backend_id = job->backend_id, .name = job->name->backend };
	struct device **node = allocated(tsearch(&wanted, &devices->tree, compare_devices));

	if (*node == &wanted) {
		wanted.number = devices->count++;
		*node = memcpy(allocated(malloc(sizeof(wanted))), &wanted, sizeof(wanted));
	}
	return *node;
}

struct device_track *device_track_of(struct devices *devices, const struct ktally_job_info *job,
				     enum device_work work)
{
	struct device_track wanted = {
		.work = work,
		.core = work == DEVICE_QUEUE ? 0 : job->core,
		.device = device_of(devices, job),
	};
	struct device_track **node = allocated(tsearch(&wanted, &wanted.device->tracks,
						       compare_tracks));

	if (*node == &wanted) {
		const char *suffix = work == DEVICE_JOBS ? "" : " driver";

		wanted.title = work == DEVICE_QUEUE ? format_text("queue") :
						      format_text("core %u%s", job->core, suffix);
		*node = memcpy(allocated(malloc(sizeof(wanted))), &wanted, sizeof(wanted));
	}
	return *node;
}

static size_t find_lane(struct device_track *track, uint64_t begin)
{
	size_t lane;

	for (lane = 0; lane < track->nr_lanes && lane < SEARCHED_LANES; lane++)
		if (track->lane_ends[lane] <= begin)
			return lane;
	if (lane == track->nr_lanes)
		return lane;
	lane += track->next_spare++ % (track->nr_lanes - SEARCHED_LANES);
	return track->lane_ends[lane] <= begin ? lane : track->nr_lanes;
}

size_t device_track_place(struct device_track *track, uint64_t begin, uint64_t end)
{
	size_t lane = find_lane(track, begin);

	if (lane == track->nr_lanes)
		track->lane_ends = grow_array(track->lane_ends, track->nr_lanes++, sizeof(end));
	track->lane_ends[lane] = end;
	return lane;
}
