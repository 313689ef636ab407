/* SPDX-License-Identifier: GPL-2.0 */
#ifndef CLI_ARMNN_CONVERT_FRACTION_H
#define CLI_ARMNN_CONVERT_FRACTION_H

#include <stdbool.h>

#include <ktally.h>

/* The nearest fraction. Returns false, and gives 1, if none is near. */
bool nearest_fraction(double number, struct ktally_fraction *fraction);

#endif /* CLI_ARMNN_CONVERT_FRACTION_H */
