/* SPDX-License-Identifier: GPL-2.0 */
/* What a capture went without, in the same words when recording and when reading. */
#ifndef CLI_CAPTURE_LOSS_H
#define CLI_CAPTURE_LOSS_H

#include <stdbool.h>
#include <stdint.h>

#include <jansson.h>

#include <linux/ktally.h>

#include "util/message.h"

/* Without @has_causes, as in a capture of ktally 0.1.0, @causes is all zeros. */
struct loss {
	struct ktally_loss totals;
	struct ktally_loss_causes causes;
	bool has_causes;
};

struct loss loss_from_record(const struct ktally_record *record);

/* Adds each count of @loss to @to, or subtracts it if @sign is -1. */
void loss_add(struct loss *to, const struct loss *loss, int sign);

/* A line for each cause of loss that there was: of all kinds, or only of spans and jobs. */
void explain_loss(const struct loss *loss, say_fn say);
void explain_lost_spans_and_jobs(const struct loss *loss, say_fn say);

/* A line, unless the recorder itself asked for the stop. */
void explain_stop(enum ktally_stop_reason reason, say_fn say);

void explain_full_tree(uint64_t left_out, say_fn say);

/* "@count @noun(s) @fate", unless @count is 0. */
void explain_count(say_fn say, unsigned long long count, const char *noun, const char *fate);

void set_loss_members(json_t *object, const struct loss *loss);

#endif /* CLI_CAPTURE_LOSS_H */
