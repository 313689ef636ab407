// SPDX-License-Identifier: GPL-2.0
#include "old_libc.h"
#include "other_rseq_user.c"	/* NOLINT(bugprone-suspicious-include) */
