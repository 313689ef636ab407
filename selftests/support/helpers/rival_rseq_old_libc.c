// SPDX-License-Identifier: GPL-2.0
#include "old_libc.h"
#include "rival_rseq.c"	/* NOLINT(bugprone-suspicious-include) */
