// SPDX-License-Identifier: GPL-2.0
/* Usage: make_lttng_spans COUNT. The same as make_spans, for LTTng-UST. */
#include <stdlib.h>

#include "helpers/lttng_span.h"

int main(int argc, char **argv)
{
	for (long left = argc == 2 ? strtol(argv[1], NULL, 10) : 0; left > 0; left--)
		LTTNG_SPAN(1);
	return argc != 2;
}
