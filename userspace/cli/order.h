/* SPDX-License-Identifier: GPL-2.0 */
#ifndef CLI_ORDER_H
#define CLI_ORDER_H

/* What a comparison for qsort() or tsearch() returns. A difference could overflow. */
static inline int order_of(unsigned long long a, unsigned long long b)
{
	return (a > b) - (a < b);
}

#endif /* CLI_ORDER_H */
