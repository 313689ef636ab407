// SPDX-License-Identifier: GPL-2.0
/* Perfetto's trace format: the visitor, and the track of what the capture lost. */
#include "capture/formats.h"
#include "capture/gap.h"
#include "capture/loss.h"
#include "export/perfetto/tracks.h"
#include "util/allocate.h"

static struct gap_finder gaps;

static uint64_t loss_track(struct output *output)
{
	static uint64_t uuid;

	uuid = uuid ?: write_named_track(output, "Loss", 0);
	return uuid;
}

static void write_start(struct replay *replay)
{
	write_clocks(output_of(replay), &replay->start);
}

static void write_sample(struct replay *replay)
{
	gap_note_sample(&gaps, replay);
	perfetto_sample_counters(replay);
}

static void write_suspend(struct output *output, const struct gap *gap)
{
	Perfetto__Event event = make_event(PERFETTO__EVENT__TYPE__INSTANT, loss_track(output));

	event.name = "suspend";
	annotate_count(&event, "suspends", gap->loss.causes.suspends);
	annotate_count(&event, "suspended_ns", gap->loss.causes.suspended_ns);
	write_event(output, gap->end, &event);
}

static void write_loss(struct replay *replay)
{
	struct output *output = output_of(replay);
	struct gap gap = gap_take(&gaps, replay);
	Perfetto__Event event;
	json_t *counts, *count;
	const char *name;

	if (gap.loss.causes.suspends)
		write_suspend(output, &gap);
	if (!gap_has_loss(&gap))
		return;
	gap.loss.causes.suspends = 0;
	gap.loss.causes.suspended_ns = 0;
	event = make_event(PERFETTO__EVENT__TYPE__BEGIN, loss_track(output));
	event.name = "loss";
	counts = allocated(json_object());
	set_loss_members(counts, &gap.loss);
	json_object_foreach(counts, name, count)
		if (json_integer_value(count))
			annotate_count(&event, name, json_integer_value(count));
	write_slice(output, &event, gap.start, gap.end);
	json_decref(counts);
}

/* It has a track of its own, since a loss may overlap it. */
static void write_overwritten(struct output *output, const struct replay *replay)
{
	Perfetto__Event event = make_event(PERFETTO__EVENT__TYPE__BEGIN,
					   write_named_track(output, "Flight recorder", 0));

	event.name = "overwritten";
	annotate_count(&event, "overwritten", replay->loss.totals.overwritten);
	if (replay->loss.has_causes)
		annotate_count(&event, "spans_overwritten", replay->loss.causes.spans_overwritten);
	write_slice(output, &event, replay->start.head.time,
		    replay->start.head.time + replay_overwritten_ns(replay));
}

static void write_end(struct replay *replay)
{
	struct output *output = output_of(replay);
	Perfetto__Event event;

	perfetto_end_counters(replay);
	if (replay_overwritten_ns(replay))
		write_overwritten(output, replay);
	if (replay->stopped)
		return;
	event = make_event(PERFETTO__EVENT__TYPE__INSTANT, loss_track(output));
	event.name = replay->ending == REPLAY_CUT ? "capture cut short" : "capture damaged";
	write_event(output, replay->latest, &event);
}

const struct replay_visitor perfetto_export = {
	.start = write_start,
	.define = perfetto_define_counter,
	.sample = write_sample,
	.loss = write_loss,
	.end = write_end,
	.trace = {
		.thread_begin = perfetto_begin_thread,
		.thread_end = perfetto_end_thread,
		.span_end = perfetto_span,
		.instant = perfetto_instant,
		.job = perfetto_job,
		.driver_span = perfetto_driver_span,
	},
};
