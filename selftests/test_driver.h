/* SPDX-License-Identifier: GPL-2.0 */
/* Loading module/ktally_test.c. */
#ifndef KTALLY_SELFTESTS_TEST_DRIVER_H
#define KTALLY_SELFTESTS_TEST_DRIVER_H

#include "support.h"

static inline int unload_driver(void)
{
	return syscall(SYS_delete_module, "ktally_test", O_NONBLOCK);
}

static inline void load_driver(const char *parameters)
{
	int file = open("ktally_test.ko", O_RDONLY);

	MUST(file >= 0 && !syscall(SYS_finit_module, file, parameters, 0));
	close(file);
}

#endif
