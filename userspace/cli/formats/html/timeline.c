// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "allocate.h"
#include "formats/device_tracks.h"
#include "formats/html/slice.h"
#include "formats/html/timeline.h"

/* Threads and devices each have this many, so that neither crowds the other out. */
#define MAX_TRACKS	1024
#define MAX_LANES	48

struct track {
	json_t *labels;
	struct strip *lanes[MAX_LANES];
	size_t nr_lanes;
};

struct tracks {
	struct track *all[MAX_TRACKS];
	size_t count;
};

static struct tracks thread_tracks, device_tracks;
static struct devices devices;
static uint64_t left_out;

/* *@state is the track, which is made on first use. Returns NULL past the limits. */
static struct strip *lane_of(struct tracks *tracks, void **state, size_t lane)
{
	struct track *track;

	if (lane >= MAX_LANES || (!*state && tracks->count == MAX_TRACKS)) {
		left_out++;
		return NULL;
	}
	if (!*state) {
		*state = allocated(calloc(1, sizeof(*track)));
		tracks->all[tracks->count++] = *state;
	}
	track = *state;
	while (track->nr_lanes <= lane)
		track->lanes[track->nr_lanes++] = strip_new(&slice_pool);
	return track->lanes[lane];
}

static void add_span(struct ktally_span_info *span, bool instant)
{
	struct strip *lane = lane_of(&thread_tracks, &span->thread->state, span->depth);

	if (lane)
		add_span_slice(lane, span, instant);
}

void timeline_span(void *replay __attribute__((unused)), struct ktally_span_info *span)
{
	add_span(span, false);
}

void timeline_instant(void *replay __attribute__((unused)), struct ktally_span_info *instant)
{
	add_span(instant, true);
}

/* By now the thread has its last name. */
void timeline_end_thread(void *replay __attribute__((unused)), struct ktally_thread_info *thread)
{
	struct track *track = thread->state;

	if (track)
		track->labels = json_pack("{s:I, s:I, s:s, s:s, s:i, s:i}",
					  "group", (json_int_t)thread->process,
					  "order", (json_int_t)thread->tid,
					  "group_title", thread->process_comm,
					  "title", thread->thread_comm,
					  "pid", thread->pid, "tid", thread->tid);
}

static void add_job(const struct replay *replay, const struct ktally_job_info *job,
		    enum device_work work)
{
	struct device_track *place = device_track_of(&devices, job, work);
	struct strip *lane = lane_of(&device_tracks, &place->state,
				     lanes_place(&place->lanes, job->begin, job->end));
	struct track *track = place->state;

	if (!lane)
		return;
	if (!track->labels)
		track->labels = json_pack("{s:I, s:I, s:s, s:s}",
					  "group", (json_int_t)place->device->number,
					  "order", (json_int_t)place->core * DEVICE_QUEUE + work,
					  "group_title", place->device->name,
					  "title", place->title);
	add_job_slice(lane, job, work == DEVICE_JOBS, &replay->series);
}

void timeline_job(void *replay, const struct ktally_job_info *job)
{
	add_job(replay, job, DEVICE_JOBS);
}

void timeline_driver_span(void *replay, const struct ktally_job_info *span)
{
	add_job(replay, span, DEVICE_DRIVER_SPANS);
}

static void write_tracks(struct output *output, const char *lead, const struct tracks *tracks,
			 uint64_t origin)
{
	output_puts(output, lead);
	output_puts(output, "[");
	for (size_t i = 0; i < tracks->count; i++) {
		const struct track *track = tracks->all[i];

		output_puts(output, i ? ",\n{" : "\n{");
		line_members(output, allocated(track->labels));
		for (size_t lane = 0; lane < track->nr_lanes; lane++)
			write_lane(output, lane ? "," : ",\"lanes\":[", track->lanes[lane], origin);
		output_puts(output, "]}");
	}
	output_puts(output, "]");
}

void write_timeline(struct output *output, const struct replay *replay)
{
	write_tracks(output, "\"threads\":", &thread_tracks, replay->start.head.time);
	write_tracks(output, ",\"devices\":", &device_tracks, replay->start.head.time);
	write_slice_names(output, ",\n\"names\":");
	line_number(output, ",\"slice_resolution\":", slice_pool.resolution);
	line_number(output, ",\"left_out\":", left_out);
}
