// SPDX-License-Identifier: GPL-2.0
/*
 * storm, with the library's rseq set-up built as for glibc 2.31, which knows
 * nothing of rseq. Run it with the real libc's rseq switched off.
 */
#include <features.h>

#undef __GLIBC_MINOR__
#define __GLIBC_MINOR__	31
#define __rseq_offset	absent_rseq_offset
#define __rseq_size	absent_rseq_size

#include "../../userspace/lib/thread.c"	/* NOLINT(bugprone-suspicious-include) */
#include "storm.c"			/* NOLINT(bugprone-suspicious-include) */
