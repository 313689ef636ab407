/* SPDX-License-Identifier: GPL-2.0 */
/* Perfetto's packets, encoded one at a time. */
#ifndef CLI_EXPORT_PERFETTO_PACKET_H
#define CLI_EXPORT_PERFETTO_PACKET_H

#include <ktally/decoder.h>
#include <trace.pb-c.h>

#include <analysis/print/output.h>

#include "util/buffer.h"

/* A span's measurements or a job's counts, and a few of ktally's own. */
#define MAX_ANNOTATIONS (KTALLY_MAX_ATTACHED + 16)

/* Sets an optional number in a message. */
#define SET(message, field, value) ({				\
	typeof(message) *set_in = &(message);			\
								\
	(*set_in).has_##field = true;				\
	(*set_in).field = (value);				\
})

/* A track's uuid is a process's id plus this, or else from new_track(). */
#define FIRST_PROCESS_TRACK (1ULL << 62)

uint64_t new_track(void);

Perfetto__Event make_event(Perfetto__Event__Type type, uint64_t track);

/* Only one event at a time can have annotations. @name must last until it is packed. */
void annotate_count(Perfetto__Event *event, const char *name, uint64_t value);
void annotate_integer(Perfetto__Event *event, const char *name, int64_t value);
void annotate_real(Perfetto__Event *event, const char *name, double value);
void annotate_flag(Perfetto__Event *event, const char *name, bool value);
void annotate_text(Perfetto__Event *event, const char *name, char *value);

void pack_event(struct buffer *packets, uint64_t time, Perfetto__Event *event);
void write_event(struct output *output, uint64_t time, Perfetto__Event *event);
void write_value(struct output *output, uint64_t time, Perfetto__Value *value);
void write_track(struct output *output, Perfetto__Track *track);

/* Describes a plain track, and returns it. A @parent of 0 is none. */
uint64_t write_named_track(struct output *output, const char *name, uint64_t parent);

/* Writes @begin, and the end that matches it. */
void write_slice(struct output *output, Perfetto__Event *begin, uint64_t start, uint64_t end);

/* Perfetto drops every event unless this comes first. */
void write_clocks(struct output *output, const struct ktally_record_start *start);

#endif /* CLI_EXPORT_PERFETTO_PACKET_H */
