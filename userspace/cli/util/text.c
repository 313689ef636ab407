// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include <analysis/base/text.h>

#include "util/allocate.h"
#include "util/text.h"

static char *clean(const char *text, bool printable)
{
	char *result = allocated(malloc(KTALLY_TEXT_GROWTH * strlen(text) + 1));

	return allocated(realloc(result, ktally_text_clean(result, text, printable) + 1 - result));
}

char *text_valid(const char *text)
{
	return clean(text, false);
}

char *text_printable(const char *text)
{
	return clean(text, true);
}

size_t text_width(const char *text)
{
	return ktally_text_width(text);
}

size_t text_fitting(const char *text, size_t columns)
{
	const char *end = text, *next = text;
	size_t width = 0;

	while (*end && (width += ktally_take_columns(&next)) <= columns)
		end = next;
	return end - text;
}

char *text_trimmed(const char *text)
{
	size_t length;

	while (isspace((unsigned char)*text))
		text++;
	length = strlen(text);
	while (length && isspace((unsigned char)text[length - 1]))
		length--;
	return allocated(strndup(text, length));
}
