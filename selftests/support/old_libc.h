/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Included first, it builds the library's rseq set-up into a program as for glibc 2.31,
 * which knows nothing of rseq. Run that with the real libc's rseq switched off.
 */
#include <features.h>

#undef __GLIBC_MINOR__
#define __GLIBC_MINOR__	31
#define __rseq_offset	absent_rseq_offset
#define __rseq_size	absent_rseq_size

#include "../../userspace/lib/count/rseq.c"	/* NOLINT(bugprone-suspicious-include) */
