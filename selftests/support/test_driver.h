/* SPDX-License-Identifier: GPL-2.0 */
/* Loading modules from the tests' folder. "The driver" is module/ktally_test.c. */
#ifndef KTALLY_SELFTESTS_TEST_DRIVER_H
#define KTALLY_SELFTESTS_TEST_DRIVER_H

#include "support.h"

static inline int unload_module(const char *name)
{
	require_test_machine();
	return syscall(SYS_delete_module, name, O_NONBLOCK);
}

static inline void load_module(const char *name, const char *parameters)
{
	char path[64];
	int file;

	require_test_machine();
	snprintf(path, sizeof(path), "%s.ko", name);
	file = open(path, O_RDONLY);
	MUST(file >= 0 && !syscall(SYS_finit_module, file, parameters, 0));
	close(file);
}

static inline int unload_driver(void)
{
	return unload_module("ktally_test");
}

static inline void load_driver(const char *parameters)
{
	load_module("ktally_test", parameters);
}

#endif
