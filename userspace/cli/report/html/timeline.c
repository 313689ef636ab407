// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <sys/param.h>

#include "capture/device_tracks.h"
#include "report/html/slice.h"
#include "report/html/timeline.h"
#include "util/allocate.h"
#include "util/json.h"

/* Threads and devices each have this many, so that neither crowds the other out. */
#define MAX_TRACKS	1024
/* Every track may have these. All tracks share the lanes past them. */
#define OWN_LANES	48
#define SHARED_LANES	4096
/* Abandoned spans can pile up, and must not push later ones out of the picture. */
#define MAX_DEPTH	256

/* A lane that nothing has used is NULL. */
struct lane_rows {
	struct time_row **all;
	size_t count;
};

/**
 * struct track - a thread, or one kind of work on a device
 * @labels: for the page
 * @lanes: for a thread, those of its nested spans
 * @async_lanes: those of its other spans
 * @async_places: when each of those becomes free
 * @known_until: the latest time at which the thread is known to have begun or ended a span
 */
struct track {
	json_t *labels;
	struct lane_rows lanes;
	struct lane_rows async_lanes;
	struct lanes async_places;
	uint64_t known_until;
};

struct tracks {
	struct track *all[MAX_TRACKS];
	size_t count;
};

static struct tracks thread_tracks, device_tracks;
static struct devices devices;
static size_t shared_lanes;
static uint64_t left_out;

/* *@state is the track, which is made on first use. This and the next give NULL past the limits. */
static struct track *track_of(struct tracks *tracks, void **state)
{
	if (!*state && tracks->count < MAX_TRACKS) {
		*state = allocated(calloc(1, sizeof(struct track)));
		tracks->all[tracks->count++] = *state;
	}
	left_out += !*state;
	return *state;
}

static struct time_row *lane_of(struct lane_rows *lanes, size_t lane)
{
	if (lane < lanes->count && lanes->all[lane])
		return lanes->all[lane];
	if (lane >= OWN_LANES + SHARED_LANES ||
	    (lane >= OWN_LANES && shared_lanes == SHARED_LANES)) {
		left_out++;
		return NULL;
	}
	shared_lanes += lane >= OWN_LANES;
	while (lanes->count <= lane) {
		lanes->all = grow_array(lanes->all, lanes->count, sizeof(struct time_row *));
		lanes->all[lanes->count++] = NULL;
	}
	lanes->all[lane] = time_row_new(&slice_pool);
	return lanes->all[lane];
}

static struct time_row *find_async_lane(void *context, const struct time_range *range)
{
	struct track *track = context;
	size_t lane = lanes_place(&track->async_places, range->start, range->end);

	/* A lane that cannot be drawn need not be remembered. */
	track->async_places.count = MIN(track->async_places.count, OWN_LANES + SHARED_LANES);
	return lane_of(&track->async_lanes, lane);
}

/* A span that was cut short may still seem open when the next at its depth begins. */
static bool fits_its_depth(const struct track *track, const struct ktally_span_info *span)
{
	const struct time_row *lane;

	if (span->async || span->depth >= MAX_DEPTH)
		return false;
	lane = span->depth < track->lanes.count ? track->lanes.all[span->depth] : NULL;
	return !lane || ((struct time_range *)time_row_item(lane,
							    lane->count - 1))->end <= span->begin;
}

static void add_span(struct ktally_span_info *span, bool instant)
{
	struct track *track = track_of(&thread_tracks, &span->thread->state);
	struct time_row *lane;

	if (!track)
		return;
	track->known_until = MAX(track->known_until, span->cut ? span->begin : span->end);
	if (!fits_its_depth(track, span)) {
		if (hold_span_slice(track, span, instant))
			place_held_slices(find_async_lane);
		return;
	}
	lane = lane_of(&track->lanes, span->depth);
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
void timeline_end_thread(void *context, struct ktally_thread_info *thread)
{
	const struct replay *replay = context;
	struct track *track = thread->state;

	if (!track)
		return;
	track->labels = allocated(json_pack("{s:I, s:I, s:s, s:s, s:i, s:i}",
					    "group", (json_int_t)thread->process,
					    "order", (json_int_t)thread->tid,
					    "group_title", thread->process_comm,
					    "title", thread->thread_comm,
					    "pid", thread->pid, "tid", thread->tid));
	/* Spans come in batches, so a thread that outlived a truncated file may have had more. */
	if (replay->ending != REPLAY_WHOLE && !replay->stopped)
		set_integer(track->labels, "known_until",
			    track->known_until - replay->start.head.time);
}

static void add_job(const struct replay *replay, const struct ktally_job_info *job,
		    enum device_work work)
{
	struct device_track *place = device_track_of(&devices, job, work);
	struct track *track = track_of(&device_tracks, &place->state);
	struct time_row *lane;

	if (!track)
		return;
	if (!track->labels)
		track->labels = json_pack("{s:I, s:I, s:s, s:s}",
					  "group", (json_int_t)place->device->number,
					  "order", (json_int_t)place->core * DEVICE_QUEUE + work,
					  "group_title", place->device->name,
					  "title", place->title);
	lane = lane_of(&track->lanes, lanes_place(&place->lanes, job->begin, job->end));
	if (lane)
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

static void write_lanes(struct output *output, const char *lead, const struct lane_rows *lanes,
			uint64_t origin)
{
	const char *separator = "";

	output_puts(output, lead);
	output_puts(output, "[");
	for (size_t i = 0; i < lanes->count; i++) {
		if (lanes->all[i]) {
			write_lane(output, separator, lanes->all[i], origin);
			separator = ",";
		}
	}
	output_puts(output, "]");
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
		write_lanes(output, ",\"lanes\":", &track->lanes, origin);
		write_lanes(output, ",\"async_lanes\":", &track->async_lanes, origin);
		output_puts(output, "}");
	}
	output_puts(output, "]");
}

void write_timeline(struct output *output, const struct replay *replay)
{
	place_held_slices(find_async_lane);
	write_tracks(output, "\"threads\":", &thread_tracks, replay->start.head.time);
	write_tracks(output, ",\"devices\":", &device_tracks, replay->start.head.time);
	write_slice_names(output, ",\n\"names\":");
	line_number(output, ",\"slice_resolution\":", slice_pool.resolution);
	line_number(output, ",\"left_out\":", left_out);
}
