// SPDX-License-Identifier: GPL-2.0
/* Usage: keep_counting NAME CORES. Adds 1 to each core of bench.NAME, each millisecond. */
#include <err.h>
#include <stdlib.h>
#include <unistd.h>

#include <ktally.h>

int main(int argc, char **argv)
{
	struct ktally_counter *counter;
	unsigned long cores;

	if (argc != 3)
		errx(2, "usage: keep_counting NAME CORES");
	cores = strtoul(argv[2], NULL, 10);
	counter = ktally_counter_register(&(struct ktally_counter_info){
		.category = "bench", .name = argv[1], .cores = cores
	});
	if (!counter)
		errx(1, "%s", ktally_error());
	for (;;) {
		for (unsigned long core = 0; core < cores; core++)
			ktally_inc(ktally_counter_core(counter, core));
		usleep(1000);
	}
}
