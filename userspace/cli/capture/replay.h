/* SPDX-License-Identifier: GPL-2.0 */
/* One pass of a decoder through a capture file. */
#ifndef CLI_CAPTURE_REPLAY_H
#define CLI_CAPTURE_REPLAY_H

#include <ktally/decoder.h>

#include <analysis/print/json.h>

enum replay_ending {
	REPLAY_WHOLE,
	REPLAY_CUT,
	REPLAY_DAMAGED,
};

struct replay {
	const char *name;		/* for messages */
	int fd;
	struct ktally_reader *reader;
	struct ktally_decoder *decoder;
	const struct ktally_capture_info *capture;
	struct output *output;		/* where listeners write, or NULL for stdout */
	struct json json;		/* for those that write JSON there */
	enum replay_ending ending;
	char *damage;			/* what is wrong with a damaged file */
};

/* A @path of "-" is standard input. What is no capture ends the program. */
void replay_open(struct replay *replay, const char *path);

/* The context of the listener's calls is @replay. */
void replay_listen(struct replay *replay, const struct ktally_listener *listener);

/* It stops early if the output fails. */
void replay_run(struct replay *replay);

/* After the last record: how much of the capture's beginning a flight recorder overwrote. */
uint64_t replay_overwritten_ns(const struct replay *replay);

static inline uint64_t replay_duration(const struct replay *replay)
{
	return replay->capture->latest - replay->capture->start->head.time;
}

#endif /* CLI_CAPTURE_REPLAY_H */
