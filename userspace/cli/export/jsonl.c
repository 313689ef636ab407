// SPDX-License-Identifier: GPL-2.0
/* JSON Lines: an object for each event, told apart by its "type". */
#include <stdlib.h>

#include "capture/digits.h"
#include "capture/formats.h"
#include "capture/loss.h"
#include "directory/definition.h"
#include "util/allocate.h"
#include "util/json.h"
#include "util/output.h"

static json_t *new_event(const struct replay *replay, const char *type)
{
	json_t *event = allocated(json_object());

	set_text(event, "type", type);
	set_integer(event, "time_ns", replay->time);
	return event;
}

static void write_event(struct replay *replay, json_t *event)
{
	char *line = encode_json(event, JSON_COMPACT);

	output_puts(replay->context, line);
	output_puts(replay->context, "\n");
	free(line);
}

static void listen_for_trace(struct replay *replay)
{
	static struct lines lines;

	lines = (struct lines){ .output = replay->context, .replay = replay };
	write_trace_json(&lines);
}

static void write_start(struct replay *replay)
{
	json_t *event = new_event(replay, "start");

	set_start_members(event, replay);
	write_event(replay, event);
}

static void write_counter(struct replay *replay, struct series *series)
{
	json_t *event = new_event(replay, "counter");

	if (!series->state)
		series->state = encode_once(series->entry.info.key);
	json_object_update_new(event, definition_to_json(&series->entry));
	set_member(event, "value",
		   series_is_absent(series) ? json_null() : json_integer(series->entry.value));
	set_member(event, "stale", json_boolean(series->stale));
	write_event(replay, event);
}

static void write_members(struct output *output, const struct series_set *set, bool deltas)
{
	bool any = false;

	for (size_t i = 0; i < set->nr_sampled; i++) {
		const struct series *series = set->sampled[i];
		const struct encoded *key = series->state;
		char *end = output_reserve(output, key->size + MAX_NUMBER_SIZE + 2);

		if (series_is_absent(series))
			continue;
		if (any)
			*end++ = ',';
		any = true;
		end = mempcpy(end, key->text, key->size);
		*end++ = ':';
		output->end = put_integer(end, deltas ? series->delta : series->entry.value);
	}
}

static bool is_stale(const struct series *series)
{
	return series->stale;
}

/* Writes nothing if no key is @listed. */
static void write_keys(struct output *output, const struct series_set *set, const char *lead,
		       bool (*listed)(const struct series *series))
{
	bool any = false;

	for (size_t i = 0; i < set->nr_sampled; i++) {
		if (listed(set->sampled[i])) {
			line_encoded(output, any ? "," : lead, set->sampled[i]->state);
			any = true;
		}
	}
	if (any)
		output_puts(output, "]");
}

static void write_sample(struct replay *replay)
{
	struct output *output = replay->context;

	line_signed(output, "{\"type\":\"sample\",\"time_ns\":", replay->time);
	if (replay->reported)
		output_puts(output, ",\"reported\":true");
	output_puts(output, ",\"values\":{");
	write_members(output, &replay->series, false);
	output_puts(output, "},\"deltas\":{");
	write_members(output, &replay->series, true);
	output_puts(output, "}");
	write_keys(output, &replay->series, ",\"stale\":[", is_stale);
	write_keys(output, &replay->series, ",\"absent\":[", series_is_absent);
	output_puts(output, "}\n");
	replay->abandoned = output->error;
}

static void write_loss(struct replay *replay)
{
	json_t *event = new_event(replay, "loss");

	set_loss_members(event, &replay->loss);
	write_event(replay, event);
}

static void write_period(struct replay *replay)
{
	json_t *event = new_event(replay, "period");

	set_integer(event, "period_ns", replay->period_ns);
	write_event(replay, event);
}

static void write_end(struct replay *replay)
{
	json_t *event = new_event(replay, "end");

	set_end_members(event, replay);
	write_event(replay, event);
}

const struct replay_visitor jsonl_export = {
	.begin = listen_for_trace,
	.start = write_start,
	.define = write_counter,
	.sample = write_sample,
	.loss = write_loss,
	.period = write_period,
	.end = write_end,
};
