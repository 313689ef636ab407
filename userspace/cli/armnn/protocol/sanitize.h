/* SPDX-License-Identifier: GPL-2.0 */
/* Making what Arm NN allows fit what ktally does, and the other way round. */
#ifndef CLI_ARMNN_PROTOCOL_SANITIZE_H
#define CLI_ARMNN_PROTOCOL_SANITIZE_H

#include <ktally/directory.h>

/* These return text for the caller to free. */

/* Valid in a field of @size bytes, at most a description's. Blank text becomes @fallback. */
char *fit_text(const char *text, size_t size, const char *fallback);

/* The usual key, with "_N" after it from the second @attempt on. */
char *fit_key(const struct ktally_counter_info *info, unsigned int attempt);

/* Arm NN's two kinds of string: any ASCII, and only letters, digits and '_'. */
char *fit_ascii(const char *text);
char *fit_identifier(const char *text);

/* The nearest fraction. Returns false, and gives 1, if none is near. */
bool fit_fraction(double number, struct ktally_fraction *fraction);

#endif /* CLI_ARMNN_PROTOCOL_SANITIZE_H */
