/* SPDX-License-Identifier: GPL-2.0 */
/* Short forms over jansson. Each call takes over the values that it is given. */
#ifndef CLI_UTIL_JSON_H
#define CLI_UTIL_JSON_H

#include <stddef.h>
#include <stdint.h>

#include <jansson.h>

void set_member(json_t *object, const char *name, json_t *value);
void set_integer(json_t *object, const char *name, int64_t value);

/* Any bytes will do. */
void set_text(json_t *object, const char *name, const char *text);

/* NAN becomes null. */
void set_real(json_t *object, const char *name, double value);

/* One line of ASCII, for the caller to free. @flags are jansson's. */
char *encode_json(json_t *value, size_t flags);

/*
 * Prints one line of a long array or object, so that the whole is never in
 * memory. @index counts the lines from 0.
 */
void print_json_item(json_t *value, size_t index);

#endif /* CLI_UTIL_JSON_H */
