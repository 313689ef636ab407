/* SPDX-License-Identifier: GPL-2.0 */
#ifndef CLI_UTIL_ORDER_H
#define CLI_UTIL_ORDER_H

#include <stdint.h>

/* What a comparison for qsort() or tsearch() returns. A difference could overflow. */
static inline int order_of(unsigned long long a, unsigned long long b)
{
	return (a > b) - (a < b);
}

static inline int compare_uint32(const void *a, const void *b)
{
	return order_of(*(const uint32_t *)a, *(const uint32_t *)b);
}

#endif /* CLI_UTIL_ORDER_H */
