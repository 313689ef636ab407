// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "util/allocate.h"
#include "util/json.h"
#include "util/text.h"

void set_member(json_t *object, const char *name, json_t *value)
{
	allocated(json_object_set_new(object, name, value) ? NULL : object);
}

void set_integer(json_t *object, const char *name, int64_t value)
{
	set_member(object, name, json_integer(value));
}

void set_text(json_t *object, const char *name, const char *text)
{
	char *valid = text_valid(text);

	set_member(object, name, json_string(valid));
	free(valid);
}

void set_real(json_t *object, const char *name, double value)
{
	set_member(object, name, isfinite(value) ? json_real(value) : json_null());
}

char *encode_json(json_t *value, size_t flags)
{
	/* In ASCII, no character can act on a terminal. Past 15 digits, 0.1 shows its error. */
	char *text = json_dumps(value, flags | JSON_ENCODE_ANY | JSON_ENSURE_ASCII |
				       JSON_REAL_PRECISION(15));

	json_decref(value);
	return allocated(text);
}

void print_json_item(json_t *value, size_t index)
{
	char *text = encode_json(value, 0);

	printf("%s\n  %s", index ? "," : "", text);
	free(text);
}
