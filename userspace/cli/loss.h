/* SPDX-License-Identifier: GPL-2.0 */
/* What a capture went without, in the same words when recording and when reading. */
#ifndef CLI_LOSS_H
#define CLI_LOSS_H

#include <stdint.h>

#include <jansson.h>

#include <linux/ktally.h>

#include "message.h"

/* Adds each count of @loss to @to, or subtracts it if @sign is -1. */
void loss_add(struct ktally_loss *to, const struct ktally_loss *loss, int sign);

/* A line for each kind of loss that there was. */
void explain_loss(const struct ktally_loss *loss, say_fn say);

/* A line, unless the recorder itself asked for the stop. */
void explain_stop(enum ktally_stop_reason reason, say_fn say);

void explain_full_tree(uint64_t left_out, say_fn say);

/* "@count @noun(s) @fate", unless @count is 0. */
void explain_count(say_fn say, unsigned long long count, const char *noun, const char *fate);

void set_loss_members(json_t *object, const struct ktally_loss *loss);

#endif /* CLI_LOSS_H */
