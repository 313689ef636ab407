/* SPDX-License-Identifier: GPL-2.0 */
/* One pass through a capture file, in memory that follows the number of names. */
#ifndef CLI_CAPTURE_REPLAY_H
#define CLI_CAPTURE_REPLAY_H

#include <jansson.h>

#include <ktally/decoder.h>

#include "capture/loss.h"
#include "capture/series.h"
#include "util/message.h"

enum replay_ending {
	REPLAY_WHOLE,
	REPLAY_CUT,
	REPLAY_DAMAGED,
};

/**
 * struct replay - what a capture has said so far
 * @name: for messages
 * @fd: the file
 * @reader: of its records
 * @decoder: of its spans and jobs
 * @visitor: who is told
 * @onlooker: NULL, or a second visitor, told after the first; it leaves series' state alone
 * @start: its start record, or zeros
 * @series: its counters, and the current sample
 * @time: of the current record, as the file gives it; spans and jobs have their own
 * @reported: the current sample is a backend's, with its own time, and no tick
 * @latest: the greatest time so far
 * @kept_from: the start, or where the records of a flight recorder begin
 * @period_ns: the period in force
 * @samples: whole ticks
 * @loss: running totals
 * @ending: how the file ended
 * @stopped: the stop record has come, so the capture is whole even if damage follows it
 * @stop_reason: why it stopped
 * @damage: what is wrong with a damaged one
 * @context: for the visitor to use
 * @abandoned: the visitor sets this to end the pass early
 */
struct replay {
	const char *name;
	int fd;
	struct ktally_reader *reader;
	struct ktally_decoder *decoder;
	const struct replay_visitor *visitor;
	const struct replay_visitor *onlooker;
	struct ktally_record_start start;
	struct series_set series;
	uint64_t time;
	bool reported;
	uint64_t latest;
	uint64_t kept_from;
	uint64_t period_ns;
	uint64_t samples;
	struct loss loss;
	enum replay_ending ending;
	bool stopped;
	enum ktally_stop_reason stop_reason;
	char *damage;
	void *context;
	bool abandoned;
};

/*
 * Any of these may be NULL. A tick comes as one sample, however many records it
 * took. The context of the calls in @trace is the struct replay.
 */
struct replay_visitor {
	void (*begin)(struct replay *replay);
	void (*start)(struct replay *replay);
	void (*define)(struct replay *replay, struct series *series);
	void (*sample)(struct replay *replay);
	void (*loss)(struct replay *replay);
	void (*period)(struct replay *replay);
	void (*end)(struct replay *replay);
	struct ktally_listener trace;
};

/* A @path of "-" is standard input. What is no capture ends the program. */
void replay_open(struct replay *replay, const char *path);
void replay_run(struct replay *replay, const struct replay_visitor *visitor);

/* Whose activity the capture holds, such as "the whole system", for the caller to free. */
char *replay_describe_scope(const struct replay *replay);

/* After the last record: how much of the capture's beginning a flight recorder overwrote. */
uint64_t replay_overwritten_ns(const struct replay *replay);

/* Tells of losses and a cut. */
void replay_explain(const struct replay *replay, say_fn say);

/* Does that, tells of damage as an error, and returns the exit status. */
int replay_conclude(const struct replay *replay, say_fn say);

/* The facts from the start record, and those known at the end. */
void set_start_members(json_t *object, const struct replay *replay);
void set_end_members(json_t *object, const struct replay *replay);

static inline uint64_t replay_duration(const struct replay *replay)
{
	return replay->latest - replay->start.head.time;
}

#endif /* CLI_CAPTURE_REPLAY_H */
