// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#include "allocate.h"
#include "text.h"

#define REPLACEMENT	0xfffd
#define LAST_CHARACTER	0x10ffff
/* The most that one byte can become is an escape such as \x1b. */
#define MAX_GROWTH	4

/* Returns how many bytes the character takes. */
static size_t decode(const char *text, wchar_t *character)
{
	mbstate_t state = {};
	size_t length;

	*character = (unsigned char)*text;
	if (isascii(*text))
		return 1;
	length = mbrtowc(character, text, strnlen(text, 4), &state);
	if (length <= 4 && *character <= LAST_CHARACTER)
		return length;
	*character = REPLACEMENT;
	return 1;
}

static bool is_control(wchar_t character)
{
	return character < 0x20 || (character >= 0x7f && character < 0xa0);
}

/* These would break or reverse the rest of the line. */
static bool changes_layout(wchar_t character)
{
	return (character >= 0x2028 && character <= 0x202e) ||
	       (character >= 0x2066 && character <= 0x2069);
}

static char *clean(const char *text, bool printable)
{
	char *result = allocated(malloc(MAX_GROWTH * strlen(text) + 1));
	char *end = result;

	while (*text) {
		wchar_t character;
		size_t length = decode(text, &character);

		if (character == REPLACEMENT)
			end = stpcpy(end, "\xef\xbf\xbd");
		else if (printable && (character == '\n' || character == '\t'))
			*end++ = ' ';
		else if (printable && is_control(character))
			end += sprintf(end, "\\x%02x", (unsigned int)character);
		else if (printable && changes_layout(character))
			end += sprintf(end, "\\u%04x", (unsigned int)character);
		else
			end = mempcpy(end, text, length);
		text += length;
	}
	*end++ = '\0';
	return allocated(realloc(result, end - result));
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
	size_t width = 0;

	while (*text) {
		wchar_t character;
		int columns;

		text += decode(text, &character);
		columns = wcwidth(character);
		width += columns < 0 ? 1 : columns;
	}
	return width;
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
