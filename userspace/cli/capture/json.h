/* SPDX-License-Identifier: GPL-2.0 */
/* What the JSON report and the JSON Lines export both say. These write to the replay's JSON. */
#ifndef CLI_CAPTURE_JSON_H
#define CLI_CAPTURE_JSON_H

#include "capture/replay.h"

/* The members from the start record, those of the losses, and all that are known at the end. */
void put_start_members(struct replay *replay);
void put_loss_members(struct replay *replay);
void put_end_members(struct replay *replay);

/* Begins a row with its type and its time, and returns the writer. */
static __always_inline struct json *open_event(struct replay *replay, const char *type,
					       uint64_t time)
{
	json_open_row(&replay->json);
	json_put_known(&replay->json, "type", type, type + strlen(type));
	json_put_uint(&replay->json, "time_ns", time);
	return &replay->json;
}

/* Writes a row for each span, job and part of a timeline. */
extern const struct ktally_listener trace_rows;

#endif /* CLI_CAPTURE_JSON_H */
