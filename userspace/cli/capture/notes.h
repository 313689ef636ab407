/* SPDX-License-Identifier: GPL-2.0 */
/* The sentences that say what a capture lacks, which are the same when recording and reading. */
#ifndef CLI_CAPTURE_NOTES_H
#define CLI_CAPTURE_NOTES_H

#include "capture/replay.h"
#include "util/message.h"

/* A line for each cause of loss that there was: of all kinds, or only of spans and jobs. */
void explain_loss(const struct ktally_losses *loss, say_fn say);
void explain_lost_spans_and_jobs(const struct ktally_losses *loss, say_fn say);

/* A line, unless the recorder itself asked for the stop. */
void explain_stop(enum ktally_stop_reason reason, say_fn say);

void explain_full_tree(uint64_t left_out, say_fn say);

/* "@count @noun(s) @fate", unless @count is 0. */
void explain_count(say_fn say, unsigned long long count, const char *noun, const char *fate);

/* Whose activity the capture holds, such as "the whole system", for the caller to free. */
char *replay_describe_scope(const struct replay *replay);

/* Tells of losses and a cut. */
void replay_explain(const struct replay *replay, say_fn say);

/* Does that, tells of damage as an error, and returns the exit status. */
int replay_conclude(const struct replay *replay, say_fn say);

#endif /* CLI_CAPTURE_NOTES_H */
