/* SPDX-License-Identifier: GPL-2.0 */
/* Turns the names that Arm NN allows into names that ktally allows, and the other way round. */
#ifndef CLI_ARMNN_PROTOCOL_SANITIZE_H
#define CLI_ARMNN_PROTOCOL_SANITIZE_H

#include <ktally/directory.h>

/* These return text for the caller to free. */

/* Valid in a field of @size bytes, at most a description's. Blank text becomes @fallback. */
char *sanitize_text(const char *text, size_t size, const char *fallback);

/* The usual key, with "_N" after it from the second @attempt on. */
char *derive_key(const struct ktally_counter_info *info, unsigned int attempt);

/* Arm NN's two kinds of string: any ASCII, and only letters, digits and '_'. */
char *sanitize_ascii(const char *text);
char *sanitize_identifier(const char *text);

#endif /* CLI_ARMNN_PROTOCOL_SANITIZE_H */
