// SPDX-License-Identifier: MIT
#include <math.h>
#include <stdio.h>

#include <analysis/print/json.h>

/* Text is written in runs of this many bytes, and then at most one more character. */
#define RUN_SIZE 256

static char *put_escape(const struct json *json, char *end, int c)
{
	static const char special[] = "\"\\\b\f\n\r\t", letters[] = "\"\\bfnrt";
	const char *found = c < 0x7f && !json->numeric_escapes ? strchr(special, c) : NULL;

	if (found)
		return end + sprintf(end, "\\%c", letters[found - special]);
	return end + sprintf(end, json->numeric_escapes || c == '<' ? "\\u%04x" : "\\u%04X", c);
}

/* Moves *@text past one character that may need an escape, and puts that character. */
static char *put_special(const struct json *json, char *end, const char **text)
{
	int c = ktally_utf8_next(text);

	if ((c == '<' && !json->in_html) || (c == 0x7f && !json->numeric_escapes)) {
		*end = (char)c;
		return end + 1;
	}
	*text += c < 0;
	if (c > 0xffff)
		return put_escape(json, put_escape(json, end, 0xd7c0 + (c >> 10)),
				  0xdc00 + (c & 0x3ff));
	return put_escape(json, end, c < 0 ? 0xfffd : c);
}

void ktally_json_string(struct json *json, const char *text)
{
	struct output *output = json->output;

	output_puts(output, text ? "\"" : "null");
	while (text && *text) {
		char *end = output_reserve(output, RUN_SIZE + sizeof("\\uXXXX\\uXXXX"));
		const char *next = text, *limit = end + RUN_SIZE;

		for (char c; end < limit && json_is_plain(c = *next); next++)
			*end++ = c;
		text = next;
		output->end = *text && end < limit ? put_special(json, end, &text) : end;
	}
	if (text)
		output_puts(output, "\"");
}

void ktally_json_real(struct json *json, double value, bool with_point)
{
	char *start = json->output->end, *end, *exponent;
	bool whole = __builtin_fabs(value) < (with_point ? 1e15 : 0x1p63) &&
		     value == (double)(int64_t)value;

	if (!isfinite(value))
		end = stpcpy(start, "null");
	else if (whole && !with_point)
		end = ktally_put_signed(start, (int64_t)value, 0);
	else if (whole && !signbit(value))
		end = stpcpy(ktally_put_decimal(start, (uint64_t)value, 0), ".0");
	else	/* Past 15 digits, 0.1 shows its error. */
		end = ktally_put_formatted(start, KTALLY_NUMBER_SIZE, "%.15g", value);
	json->output->end = end;
	if (!with_point || !isfinite(value) || (strchr(start, '.') && !strchr(start, 'e')))
		return;
	/* An exponent has no plus sign and no leading zero. */
	exponent = strchr(start, 'e');
	json->output->end = !exponent ? stpcpy(end, ".0") :
			    ktally_put_signed(exponent + 1, strtol(exponent + 1, NULL, 10), 0);
}
