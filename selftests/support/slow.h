/* SPDX-License-Identifier: GPL-2.0 */
/* For long tests, whose length and seed come from the environment. */
#ifndef KTALLY_SELFTESTS_SLOW_H
#define KTALLY_SELFTESTS_SLOW_H

#include "support.h"

/* A number from the environment. */
static inline unsigned int setting(const char *name, unsigned int otherwise)
{
	const char *text = getenv(name);

	return text ? strtoul(text, NULL, 10) : otherwise;
}

/* For cases that can outlast the harness's limit. The program's own limit ends a hang. */
FIXTURE(slow) {};
FIXTURE_SETUP(slow) {}
FIXTURE_TEARDOWN(slow) {}
#define SLOW_TEST(name) TEST_F_TIMEOUT(slow, name, 1000000)

#endif
