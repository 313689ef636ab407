// SPDX-License-Identifier: GPL-2.0
/* Usage: keep_counting NAME CORES. Adds 1 to each core of ktally_bench.NAME, each millisecond. */
#include "bench.h"

int main(int argc, char **argv)
{
	struct ktally_counter *counter;
	unsigned long cores;

	if (argc != 3)
		errx(2, "usage: keep_counting NAME CORES");
	cores = strtoul(argv[2], NULL, 10);
	counter = bench_counter(argv[1], cores);
	need_module();
	for (;;) {
		for (unsigned long core = 0; core < cores; core++)
			ktally_inc(ktally_counter_core(counter, core));
		usleep(1000);
	}
}
