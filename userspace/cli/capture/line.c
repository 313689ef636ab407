// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdlib.h>

#include "capture/line.h"
#include "util/allocate.h"
#include "util/json.h"

struct encoded *encode_once(const char *text)
{
	char *json = encode_json(allocated(json_string(text)), 0);
	size_t size = strlen(json);
	struct encoded *encoded = allocated(malloc(sizeof(*encoded) + size + 1));

	encoded->size = size;
	memcpy(encoded->text, json, size + 1);
	free(json);
	return encoded;
}

struct encoded_name {
	struct encoded *name;
	struct encoded *backend;
};

void line_name(struct output *output, struct ktally_name_info *name, const char *lead)
{
	struct encoded_name *encoded = name->state;

	if (!encoded) {
		encoded = allocated(malloc(sizeof(*encoded)));
		encoded->name = encode_once(name->name);
		encoded->backend = encode_once(name->backend);
		name->state = encoded;
	}
	line_encoded(output, "\"name\":", encoded->name);
	line_encoded(output, lead, encoded->backend);
}

void line_members(struct output *output, json_t *object)
{
	char *members = encode_json(object, JSON_EMBED);

	output_puts(output, members);
	free(members);
}

void line_real(struct output *output, const char *lead, double value)
{
	char text[MAX_NUMBER_SIZE] = "null";

	if (fabs(value) < 0x1p63 && value == (double)(int64_t)value) {
		line_signed(output, lead, value);
		return;
	}
	if (isfinite(value))
		snprintf(text, sizeof(text), "%.15g", value);
	output_puts(output, lead);
	output_puts(output, text);
}

static bool needs_no_escape(const char *text)
{
	while (*text >= ' ' && *text <= '~' && *text != '"' && *text != '\\')
		text++;
	return !*text;
}

void line_text(struct output *output, const char *lead, const char *text)
{
	if (needs_no_escape(text)) {
		output_puts(output, lead);
		output_puts(output, "\"");
		output_puts(output, text);
		output_puts(output, "\"");
	} else {
		struct encoded *encoded = encode_once(text);

		line_encoded(output, lead, encoded);
		free(encoded);
	}
}
