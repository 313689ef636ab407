// SPDX-License-Identifier: GPL-2.0
#include "old_libc.h"
#include "concurrent_adds.c"	/* NOLINT(bugprone-suspicious-include) */
