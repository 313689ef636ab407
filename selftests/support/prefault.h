/* SPDX-License-Identifier: GPL-2.0 */
/*
 * For tests that measure time under --icount. While a guest waits for the host to read a page of
 * libc, its idle clock leaps from timer to timer, by seconds. So every page is read first.
 */
#ifndef KTALLY_SELFTESTS_PREFAULT_H
#define KTALLY_SELFTESTS_PREFAULT_H

#include <sys/mman.h>

#include "support.h"

static __attribute__((constructor)) void make_resident(void)
{
	MUST(!mlockall(MCL_CURRENT));
}

#endif
