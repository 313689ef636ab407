// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "allocate.h"
#include "json.h"
#include "loss.h"
#include "replay.h"

void replay_open(struct replay *replay, const char *path)
{
	bool standard_input = !strcmp(path, "-");

	*replay = (struct replay){
		.name = standard_input ? "standard input" : path,
		.fd = standard_input ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC),
	};
	if (replay->fd < 0)
		die("cannot read %s: %m", path);
	if (isatty(replay->fd))
		die("%s is a terminal; name a file that 'ktally record' wrote", replay->name);
	replay->reader = ktally_reader_from_file(replay->fd);
	if (!replay->reader)
		die("%s: %s", replay->name, ktally_error());
}

static void notify(struct replay *replay, void (*visit)(struct replay *replay))
{
	if (visit)
		visit(replay);
}

static void end_sample(struct replay *replay, const struct replay_visitor *visitor)
{
	notify(replay, visitor->sample);
	series_end_sample(&replay->series);
}

static void take_start(struct replay *replay, const struct replay_visitor *visitor,
		       const struct ktally_record *record)
{
	if (replay->start.head.size)
		return;
	replay->start = *(const struct ktally_record_start *)record;
	replay->period_ns = replay->start.period_ns;
	notify(replay, visitor->start);
}

static int take_counter(struct replay *replay, const struct replay_visitor *visitor,
			const struct ktally_record *record)
{
	struct ktally_entry entry;
	struct series *series;

	if (ktally_entry_decode(record, &entry))
		return -1;
	series = series_define(&replay->series, &entry);
	if (visitor->define)
		visitor->define(replay, series);
	return 0;
}

static void take_sample(struct replay *replay, const struct replay_visitor *visitor,
			const struct ktally_record *record)
{
	series_take_values(&replay->series, ((const struct ktally_record_sample *)record)->values,
			   ktally_sample_count(record));
	if (record->flags & KTALLY_SAMPLE_MORE)
		return;
	replay->samples++;
	end_sample(replay, visitor);
}

static int take_record(struct replay *replay, const struct replay_visitor *visitor,
		       const struct ktally_record *record)
{
	if (record->type < KTALLY_RECORD_START || record->type > KTALLY_RECORD_STOP)
		return 0;
	/* The sample before this record has lost its tail. */
	if (replay->series.nr_sampled &&
	    (record->type != KTALLY_RECORD_SAMPLE || record->time != replay->time))
		end_sample(replay, visitor);
	replay->time = record->time;
	if (record->time > replay->latest)
		replay->latest = record->time;

	switch (record->type) {
	case KTALLY_RECORD_START:
		take_start(replay, visitor, record);
		break;
	case KTALLY_RECORD_COUNTER:
		return take_counter(replay, visitor, record);
	case KTALLY_RECORD_SAMPLE:
		take_sample(replay, visitor, record);
		break;
	case KTALLY_RECORD_LOSS:
		replay->loss = ((const struct ktally_record_loss *)record)->loss;
		notify(replay, visitor->loss);
		break;
	case KTALLY_RECORD_PERIOD:
		replay->period_ns = ((const struct ktally_record_period *)record)->period_ns;
		notify(replay, visitor->period);
		break;
	case KTALLY_RECORD_STOP:
		replay->stop_reason = ((const struct ktally_record_stop *)record)->reason;
		break;
	}
	return 0;
}

void replay_run(struct replay *replay, const struct replay_visitor *visitor)
{
	const struct ktally_record *record;
	int result;

	notify(replay, visitor->begin);
	do {
		result = ktally_reader_next(replay->reader, &record);
		if (result > 0 && take_record(replay, visitor, record))
			result = -1;
	} while (result > 0 && !replay->abandoned);

	if (result < 0 && errno == ENODATA) {
		replay->ending = REPLAY_CUT;
	} else if (result < 0) {
		replay->ending = REPLAY_DAMAGED;
		replay->damage = allocated(strdup(ktally_error()));
	}
	if (replay->series.nr_sampled)
		end_sample(replay, visitor);
	notify(replay, visitor->end);
	ktally_reader_free(replay->reader);
	replay->reader = NULL;
}

int replay_conclude(const struct replay *replay, say_fn say)
{
	uint64_t undefined = replay->series.undefined;

	explain_loss(&replay->loss, say);
	explain_stop(replay->stop_reason, say);
	if (undefined)
		say("%" PRIu64 " value%s skipped for lack of a definition", undefined,
		    plural(undefined));
	if (replay->ending == REPLAY_CUT)
		say("%s was cut short; it was read up to its last whole record", replay->name);
	if (replay->ending != REPLAY_DAMAGED)
		return EXIT_SUCCESS;
	fflush(stdout);
	complain("%s: %s; what came before that was read", replay->name, replay->damage);
	return EXIT_FAILURE;
}

void set_start_members(json_t *object, const struct replay *replay)
{
	const struct ktally_record_start *start = &replay->start;

	set_integer(object, "start_ns", start->head.time);
	set_integer(object, "realtime_ns", start->realtime);
	set_integer(object, "period_ns", start->period_ns);
	set_text(object, "scope", start->head.flags & KTALLY_CAPTURE_TREE ? "tree" : "all");
	set_member(object, "flight", json_boolean(start->head.flags & KTALLY_CAPTURE_FLIGHT));
}

void set_end_members(json_t *object, const struct replay *replay)
{
	static const char *const reasons[] = {
		[KTALLY_STOP_REQUESTED] = "requested",
		[KTALLY_STOP_DISABLED] = "disabled",
		[KTALLY_STOP_RESET] = "reset",
	};
	bool known = replay->ending == REPLAY_WHOLE && replay->stop_reason < ARRAY_SIZE(reasons);

	set_integer(object, "duration_ns", replay_duration(replay));
	set_integer(object, "samples", replay->samples);
	set_loss_members(object, &replay->loss);
	set_integer(object, "undefined", replay->series.undefined);
	set_member(object, "cut", json_boolean(replay->ending != REPLAY_WHOLE));
	set_member(object, "damaged", json_boolean(replay->ending == REPLAY_DAMAGED));
	set_member(object, "stop", known ? json_string(reasons[replay->stop_reason]) : json_null());
}
