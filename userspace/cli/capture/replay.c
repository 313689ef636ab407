// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "capture/replay.h"
#include "util/allocate.h"
#include "util/json.h"
#include "util/number_text.h"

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
	replay->decoder = allocated(ktally_decoder_new());
}

/* Calls a hook of the visitor and then of the onlooker, with the replay and any more arguments. */
#define NOTIFY(which, hook, ...) do {							\
	struct replay *told = (which);							\
	const struct replay_visitor *visitors[] = { told->visitor, told->onlooker, NULL };	\
											\
	for (const struct replay_visitor **to = visitors; *to; to++) {			\
		__auto_type call = (**to).hook;						\
											\
		if (call)								\
			call(told, ##__VA_ARGS__);					\
	}										\
} while (0)

static void end_sample(struct replay *replay)
{
	NOTIFY(replay, sample);
	series_end_sample(&replay->series);
}

static void take_start(struct replay *replay, const struct ktally_record *record)
{
	if (replay->start.head.size)
		return;
	memcpy(&replay->start, record, MIN(record->size, sizeof(replay->start)));
	replay->period_ns = replay->start.period_ns;
	replay->loss.has_causes = replay->start.visibility != KTALLY_SEES_UNKNOWN;
	replay->kept_from = record->flags & KTALLY_CAPTURE_FLIGHT ? UINT64_MAX : record->time;
	NOTIFY(replay, start);
}

static int take_counter(struct replay *replay, const struct ktally_record *record)
{
	struct ktally_entry entry;
	struct series *series;

	if (ktally_entry_decode(record, &entry))
		return -1;
	series = series_define(&replay->series, &entry);
	NOTIFY(replay, define, series);
	return 0;
}

static void take_values(struct replay *replay, const struct ktally_record *record)
{
	series_take_values(&replay->series, ((const struct ktally_record_sample *)record)->values,
			   ktally_sample_count(record));
}

static void take_tick(struct replay *replay, const struct ktally_record *record)
{
	take_values(replay, record);
	if (record->flags & KTALLY_SAMPLE_MORE)
		return;
	replay->samples++;
	end_sample(replay);
}

/* It may come between the parts of a tick, which then goes on. */
static void take_reported(struct replay *replay, const struct ktally_record *record)
{
	uint64_t tick_time = replay->time;

	series_pause_sample(&replay->series);
	replay->time = record->time;
	replay->reported = true;
	take_values(replay, record);
	end_sample(replay);
	replay->reported = false;
	replay->time = tick_time;
}

/* Definitions and objects are given ahead of their places, and reports have their own times. */
static bool is_in_place(const struct ktally_record *record)
{
	return record->type == KTALLY_RECORD_JOB || record->type == KTALLY_RECORD_EVENTS ||
	       (record->type == KTALLY_RECORD_SAMPLE && !(record->flags & KTALLY_SAMPLE_REPORTED));
}

static int take_record(struct replay *replay, const struct ktally_record *record)
{
	if (record->type < KTALLY_RECORD_START || record->type > KTALLY_RECORD_EVENTS)
		return 0;
	if (record->time > replay->latest)
		replay->latest = record->time;
	if (replay->kept_from == UINT64_MAX && is_in_place(record))
		replay->kept_from = record->time;
	must(ktally_decoder_take(replay->decoder, record));
	if (record->type > KTALLY_RECORD_STOP)
		return 0;
	if (record->type == KTALLY_RECORD_SAMPLE && record->flags & KTALLY_SAMPLE_REPORTED) {
		take_reported(replay, record);
		return 0;
	}
	/* The tick before this record has lost its tail. */
	if (replay->series.nr_sampled &&
	    (record->type != KTALLY_RECORD_SAMPLE || record->time != replay->time))
		end_sample(replay);
	replay->time = record->time;

	switch (record->type) {
	case KTALLY_RECORD_START:
		take_start(replay, record);
		break;
	case KTALLY_RECORD_COUNTER:
		return take_counter(replay, record);
	case KTALLY_RECORD_SAMPLE:
		take_tick(replay, record);
		break;
	case KTALLY_RECORD_LOSS:
		replay->loss = loss_from_record(record);
		NOTIFY(replay, loss);
		break;
	case KTALLY_RECORD_PERIOD:
		replay->period_ns = ((const struct ktally_record_period *)record)->period_ns;
		NOTIFY(replay, period);
		break;
	case KTALLY_RECORD_STOP:
		replay->stop_reason = ((const struct ktally_record_stop *)record)->reason;
		replay->stopped = true;
		/* The reader checks that nothing follows, but does not wait for a pipe's end. */
		poll(&(struct pollfd){ replay->fd, POLLIN, 0 }, 1, -1);
		break;
	}
	return 0;
}

void replay_run(struct replay *replay, const struct replay_visitor *visitor)
{
	const struct ktally_record *record;
	int result;

	replay->visitor = visitor;
	must(ktally_decoder_listen(replay->decoder, &visitor->trace, replay));
	if (replay->onlooker)
		must(ktally_decoder_listen(replay->decoder, &replay->onlooker->trace, replay));
	NOTIFY(replay, begin);
	do {
		result = ktally_reader_next(replay->reader, &record);
		if (result > 0 && take_record(replay, record))
			result = -1;
	} while (result > 0 && !replay->abandoned);

	if (result < 0 && errno == ENODATA) {
		replay->ending = REPLAY_CUT;
	} else if (result < 0) {
		replay->ending = REPLAY_DAMAGED;
		replay->damage = allocated(strdup(ktally_error()));
	}
	if (replay->series.nr_sampled)
		end_sample(replay);
	must(ktally_decoder_finish(replay->decoder));
	NOTIFY(replay, end);
	ktally_reader_free(replay->reader);
	replay->reader = NULL;
}

char *replay_describe_scope(const struct replay *replay)
{
	const struct ktally_record_start *start = &replay->start;
	bool tree = start->head.flags & KTALLY_CAPTURE_TREE;

	if (start->visibility == KTALLY_SEES_ONE_USER)
		return format_text("what user %u can see%s", start->uid,
				   tree ? " of one process tree and the drivers" : "");
	if (tree)
		return format_text("one process tree and the drivers");
	if (start->visibility == KTALLY_SEES_ALL_USERS)
		return format_text("the whole system");
	return format_text("what the recorder could see");
}

uint64_t replay_overwritten_ns(const struct replay *replay)
{
	uint64_t until = MIN(replay->kept_from, replay->latest);

	if (!replay->loss.totals.overwritten && !replay->loss.causes.spans_overwritten)
		return 0;
	return until - MIN(until, replay->start.head.time);
}

void replay_explain(const struct replay *replay, say_fn say)
{
	uint64_t overwritten_ns = replay_overwritten_ns(replay);

	explain_loss(&replay->loss, say);
	if (overwritten_ns)
		say("--flight kept the last %s; spans, jobs, levels and peaks cover only that part",
		    format_duration(replay_duration(replay) - overwritten_ns).text);
	explain_stop(replay->stop_reason, say);
	explain_count(say, replay->series.undefined, "value", "skipped for lack of a definition");
	if (replay->ending == REPLAY_CUT)
		say("%s was cut short; it was read up to its last whole record", replay->name);
}

int replay_conclude(const struct replay *replay, say_fn say)
{
	replay_explain(replay, say);
	if (replay->ending != REPLAY_DAMAGED)
		return EXIT_SUCCESS;
	fflush(stdout);
	complain("%s: %s; what came before that was read", replay->name, replay->damage);
	return EXIT_FAILURE;
}

void set_start_members(json_t *object, const struct replay *replay)
{
	const struct ktally_record_start *start = &replay->start;
	bool one_user = start->visibility == KTALLY_SEES_ONE_USER;
	bool known = one_user || start->visibility == KTALLY_SEES_ALL_USERS;

	set_integer(object, "start_ns", start->head.time);
	set_integer(object, "realtime_ns", start->realtime);
	set_integer(object, "period_ns", start->period_ns);
	set_text(object, "scope", start->head.flags & KTALLY_CAPTURE_TREE ? "tree" : "all");
	set_member(object, "visibility",
		   known ? json_string(one_user ? "one_user" : "all_users") : json_null());
	set_member(object, "uid", known ? json_integer(start->uid) : json_null());
	set_member(object, "flight", json_boolean(start->head.flags & KTALLY_CAPTURE_FLIGHT));
}

void set_end_members(json_t *object, const struct replay *replay)
{
	static const char *const reasons[] = {
		[KTALLY_STOP_REQUESTED] = "requested",
		[KTALLY_STOP_DISABLED] = "disabled",
		[KTALLY_STOP_RESET] = "reset",
	};
	bool known = replay->stopped && replay->stop_reason < ARRAY_SIZE(reasons);

	set_integer(object, "duration_ns", replay_duration(replay));
	set_integer(object, "samples", replay->samples);
	set_loss_members(object, &replay->loss);
	set_integer(object, "undefined", replay->series.undefined);
	set_member(object, "cut", json_boolean(!replay->stopped));
	set_member(object, "damaged", json_boolean(replay->ending == REPLAY_DAMAGED));
	set_member(object, "stop", known ? json_string(reasons[replay->stop_reason]) : json_null());
}
