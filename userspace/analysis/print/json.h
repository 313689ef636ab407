/* SPDX-License-Identifier: MIT */
/*
 * Writes JSON as it goes, in ASCII, so that no character can act on a terminal. The writer owns
 * the commas and the escapes. A @key is a plain word, or NULL for an item of an array.
 * Inlining makes the size of each key a constant.
 */
#ifndef KTALLY_ANALYSIS_PRINT_JSON_H
#define KTALLY_ANALYSIS_PRINT_JSON_H

#include <analysis/print/number.h>
#include <analysis/print/output.h>

#define MAX_LINE_INDENT 32

/* Set @output and any of the next four, and leave the rest zero. */
struct json {
	struct output *output;
	bool spaced;		/* a space follows each comma and colon */
	bool as_lines;		/* rows are JSON Lines, and not the items of an array */
	bool in_html;		/* '<' is escaped, so that no text can end a script */
	bool numeric_escapes;	/* every escape is a \uxxxx in lower case, as in Arm NN's JSON */
	bool follows;		/* the next value needs a comma before it */
};

#pragma GCC visibility push(hidden)

/* These follow json_start(). */
void ktally_json_string(struct json *json, const char *text);
void ktally_json_real(struct json *json, double value, bool with_point);

#pragma GCC visibility pop

static __always_inline char *json_start_sized(struct json *json, const char *key, size_t size,
					      size_t room)
{
	size_t spaced = json->spaced, comma = json->follows << spaced;
	char *end = output_reserve(json->output,
				   size + sizeof(", \"\": \"\"") + room);

	json->follows = true;
	end = (char *)mempcpy(end, ", ", 2) - 2 + comma;
	if (!key)
		return end;
	*end++ = '"';
	return (char *)mempcpy(mempcpy(end, key, size), "\": ", 4) - 2 + spaced;
}

/* Returns room for a number. Move the output's end past the value that is put there. */
static __always_inline char *json_start(struct json *json, const char *key)
{
	return json_start_sized(json, key, key ? strlen(key) : 0, KTALLY_NUMBER_SIZE);
}

static __always_inline void json_put_word(struct json *json, const char *key, const char *word)
{
	json->output->end = mempcpy(json_start(json, key), word, strlen(word));
}

static __always_inline void json_open(struct json *json, const char *key, const char *bracket)
{
	json_put_word(json, key, bracket);
	json->follows = false;
}

static __always_inline void json_close(struct json *json, const char *bracket)
{
	output_puts(json->output, bracket);
	json->follows = true;
}

/* Starts a new line, after any comma. Deeper lines are not indented further than the limit. */
static __always_inline void json_break(struct json *json, char blank, size_t indent)
{
	char *end = output_reserve(json->output, sizeof(",\n") + MAX_LINE_INDENT);

	*end = ',';
	end += json->follows;
	*end++ = '\n';
	memset(end, blank, MAX_LINE_INDENT);
	json->output->end = end + (indent < MAX_LINE_INDENT ? indent : MAX_LINE_INDENT);
	json->follows = false;
}

/* A row is an object with no spaces, on a line of its own. */
static __always_inline void json_open_row(struct json *json)
{
	if (!json->as_lines)
		json_break(json, ' ', 2);
	json->spaced = false;
	json_open(json, NULL, "{");
}

static __always_inline void json_close_row(struct json *json)
{
	output_put(json->output, "}\n", 2);
	json->output->end -= !json->as_lines;
	json->spaced = !json->as_lines;
	json->follows = !json->as_lines;
}

static __always_inline void json_close_rows(struct json *json)
{
	json_close(json, json->follows ? "\n]" : "]");
}

static __always_inline void json_put_null(struct json *json, const char *key)
{
	json_put_word(json, key, "null");
}

static __always_inline void json_put_bool(struct json *json, const char *key, bool value)
{
	json_put_word(json, key, value ? "true" : "false");
}

static __always_inline void json_put_uint(struct json *json, const char *key, uint64_t value)
{
	json->output->end = ktally_put_decimal(json_start(json, key), value, 0);
}

static __always_inline void json_put_int(struct json *json, const char *key, int64_t value)
{
	json->output->end = ktally_put_signed(json_start(json, key), value, 0);
}

static __always_inline void json_maybe_uint(struct json *json, const char *key, bool known,
					    uint64_t value)
{
	char *end = json_start(json, key);

	json->output->end = known ? ktally_put_decimal(end, value, 0) : mempcpy(end, "null", 4);
}

static __always_inline void json_maybe_int(struct json *json, const char *key, bool known,
					   int64_t value)
{
	char *end = json_start(json, key);

	json->output->end = known ? ktally_put_signed(end, value, 0) : mempcpy(end, "null", 4);
}

/* As a string, since readers that use doubles would take two ids for one. */
static __always_inline void json_put_id(struct json *json, const char *key, uint64_t id)
{
	char *end = ktally_put_decimal(mempcpy(json_start(json, key), "\"", 1), id, 0);

	json->output->end = mempcpy(end, "\"", 1);
}

/* A whole number has no point. What is not finite becomes null. */
static __always_inline void json_put_real(struct json *json, const char *key, double value)
{
	json->output->end = json_start(json, key);
	ktally_json_real(json, value, false);
}

/* The same, but with a point or an exponent always, so that readers give it one type. */
static __always_inline void json_put_float(struct json *json, const char *key, double value)
{
	json->output->end = json_start(json, key);
	ktally_json_real(json, value, true);
}

/* Any bytes will do, and NULL becomes null. */
static __always_inline void json_put_text(struct json *json, const char *key, const char *text)
{
	json->output->end = json_start(json, key);
	ktally_json_string(json, text);
}

static __always_inline bool json_is_plain(char c)
{
	return c >= ' ' && c <= '~' && c != '"' && c != '\\' && c != '<';
}

/* For a short text that is written many times: its end if it needs no escape, or else NULL. */
static __always_inline char *json_plain_end(const char *text)
{
	while (json_is_plain(*text))
		text++;
	return *text ? NULL : (char *)text;
}

static __always_inline void json_put_known(struct json *json, const char *key, const char *text,
					   const char *plain_end)
{
	char *end;

	if (!plain_end) {
		json_put_text(json, key, text);
		return;
	}
	end = json_start_sized(json, key, key ? strlen(key) : 0, plain_end - text);
	*end = '"';
	json->output->end = mempcpy(mempcpy(end + 1, text, plain_end - text), "\"", 1);
}

/* Makes the text that was just put the key of the next value, for a key that may be any text. */
static __always_inline void json_make_key(struct json *json)
{
	output_put(json->output, ": ", 2);
	json->output->end -= !json->spaced;
	json->follows = false;
}

/* A member whose key is such a text. It is one step, since a capture is mostly such values. */
static __always_inline void json_put_named_int(struct json *json, const char *key,
					       const char *plain_end, int64_t value)
{
	char *end = plain_end ? json_start_sized(json, key, plain_end - key,
						 KTALLY_NUMBER_SIZE) : NULL;

	if (!end) {
		json_put_text(json, NULL, key);
		json_make_key(json);
		end = json_start(json, NULL);
	}
	json->output->end = ktally_put_signed(end, value, 0);
}

#endif
