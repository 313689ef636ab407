/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KTALLY_FRESH_H
#define KTALLY_FRESH_H

#include "scope.h"

int ktally_read_fresh(const struct ktally_scope *opener, struct ktally_value *values, u32 count,
		      char *why);

#endif
