// SPDX-License-Identifier: GPL-2.0
#include "old_libc.h"
#include "storm.c"	/* NOLINT(bugprone-suspicious-include) */
