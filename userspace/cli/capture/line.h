/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Pieces of JSON for what comes millions of times, where building jansson's
 * objects would take most of the time. jansson still encodes every text, once.
 */
#ifndef CLI_CAPTURE_LINE_H
#define CLI_CAPTURE_LINE_H

#include <analysis/print/number.h>
#include <ktally/decoder.h>

#include "capture/digits.h"
#include "capture/replay.h"
#include "util/output.h"

struct encoded {
	size_t size;
	char text[];
};

/* A JSON string of valid UTF-8, for the caller to free. */
struct encoded *encode_once(const char *text);

/* These put @lead, such as a member's name, and then the value. */
static inline void line_encoded(struct output *output, const char *lead, const struct encoded *text)
{
	output_puts(output, lead);
	output_put(output, text->text, text->size);
}

static inline void line_number(struct output *output, const char *lead, uint64_t value)
{
	output_puts(output, lead);
	output->end = ktally_put_decimal(output_reserve(output, KTALLY_DECIMAL_SIZE), value, 0);
}

static inline void line_signed(struct output *output, const char *lead, int64_t value)
{
	output_puts(output, lead);
	output->end = put_integer(output_reserve(output, MAX_NUMBER_SIZE), value);
}

static inline void line_number_or_null(struct output *output, const char *lead, bool known,
				       uint64_t value)
{
	if (known) {
		line_number(output, lead, value);
	} else {
		output_puts(output, lead);
		output_puts(output, "null");
	}
}

/* As a string, since readers that use doubles would take two ids for one. */
static inline void line_id(struct output *output, const char *lead, uint64_t id)
{
	output_puts(output, lead);
	line_number(output, "\"", id);
	output_puts(output, "\"");
}

static inline void line_boolean(struct output *output, const char *lead, bool value)
{
	output_puts(output, lead);
	output_puts(output, value ? "true" : "false");
}

/* What is not finite becomes null. */
void line_real(struct output *output, const char *lead, double value);
void line_text(struct output *output, const char *lead, const char *text);

/* The members of a small object, which it takes over, without the braces. */
void line_members(struct output *output, json_t *object);

/* The member "name", then @lead and the backend. They are kept in the name's state. */
void line_name(struct output *output, struct ktally_name_info *name, const char *lead);

/* Objects as the items of an array, or else as JSON Lines. */
struct lines {
	struct output *output;
	struct replay *replay;
	bool in_array;
	uint64_t count;
};

/* They write the braces. A failed output ends the replay. */
static inline struct output *line_open(struct lines *lines)
{
	if (lines->in_array)
		output_puts(lines->output, lines->count++ ? ",\n  " : "\n  ");
	output_puts(lines->output, "{");
	return lines->output;
}

static inline void line_close(struct lines *lines)
{
	output_put(lines->output, "}\n", lines->in_array ? 1 : 2);
	lines->replay->abandoned = lines->output->error;
}

#endif /* CLI_CAPTURE_LINE_H */
