/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KTALLY_CAPTURE_FILE_H
#define KTALLY_CAPTURE_FILE_H

#include "scope.h"

int ktally_capture_file_create(const struct ktally_scope *opener,
			       const struct ktally_create *create, char *why);

#endif
