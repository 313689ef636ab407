// SPDX-License-Identifier: GPL-2.0
/* Usage: make_spans COUNT. Makes that many empty spans, flat out. */
#include <stdlib.h>

#include <ktally.h>

static void make_span(void)
{
	KTALLY_SPAN("CpuRef", "conv1");
}

int main(int argc, char **argv)
{
	for (long left = argc == 2 ? strtol(argv[1], NULL, 10) : 0; left > 0; left--)
		make_span();
	return argc != 2;
}
