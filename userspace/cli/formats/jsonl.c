// SPDX-License-Identifier: GPL-2.0
/* JSON Lines: an object for each event, told apart by its "type". */
#include <stdlib.h>

#include "allocate.h"
#include "definition.h"
#include "formats/digits.h"
#include "formats/formats.h"
#include "json.h"
#include "loss.h"
#include "output.h"

/* A key as jansson encodes it. Samples reuse it, and add only digits. */
struct encoded_key {
	size_t size;
	char text[];
};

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

static void write_start(struct replay *replay)
{
	json_t *event = new_event(replay, "start");

	set_start_members(event, replay);
	write_event(replay, event);
}

static struct encoded_key *encode_key(const char *key)
{
	char *text = encode_json(json_string(key), 0);
	size_t size = strlen(text);
	struct encoded_key *encoded = allocated(malloc(sizeof(*encoded) + size + 1));

	encoded->size = size;
	memcpy(encoded->text, text, size + 1);
	free(text);
	return encoded;
}

static void write_counter(struct replay *replay, struct series *series)
{
	json_t *event = new_event(replay, "counter");

	if (!series->state)
		series->state = encode_key(series->entry.info.key);
	json_object_update_new(event, definition_to_json(&series->entry));
	set_integer(event, "value", series->entry.value);
	write_event(replay, event);
}

static void write_members(struct output *output, const struct series_set *set, bool deltas)
{
	for (size_t i = 0; i < set->nr_sampled; i++) {
		const struct series *series = set->sampled[i];
		const struct encoded_key *key = series->state;
		char *end = output_reserve(output, key->size + MAX_NUMBER_SIZE + 2);

		if (i)
			*end++ = ',';
		end = mempcpy(end, key->text, key->size);
		*end++ = ':';
		output->end = put_integer(end, deltas ? series->delta : series->entry.value);
	}
}

static void write_sample(struct replay *replay)
{
	struct output *output = replay->context;

	output_puts(output, "{\"type\":\"sample\",\"time_ns\":");
	output->end = put_integer(output_reserve(output, MAX_NUMBER_SIZE), replay->time);
	output_puts(output, ",\"values\":{");
	write_members(output, &replay->series, false);
	output_puts(output, "},\"deltas\":{");
	write_members(output, &replay->series, true);
	output_puts(output, "}}\n");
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
	.start = write_start,
	.define = write_counter,
	.sample = write_sample,
	.loss = write_loss,
	.period = write_period,
	.end = write_end,
};
