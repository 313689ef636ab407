// SPDX-License-Identifier: GPL-2.0
/* Usage: count_for COUNTERS MILLISECONDS. Adds 1 to each counter, each millisecond. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <ktally.h>

int main(int argc, char **argv)
{
	struct ktally_counter *counter;
	unsigned long cores;
	char *key;

	if (argc != 3 || asprintf(&key, "bench.paced%s", argv[1]) < 0)
		errx(2, "usage: count_for COUNTERS MILLISECONDS");
	cores = strtoul(argv[1], NULL, 10);
	counter = ktally_counter_register(&(struct ktally_counter_info){
		.category = "bench", .name = key, .key = key, .cores = cores
	});
	if (!counter)
		errx(1, "%s", ktally_error());
	for (unsigned long left = strtoul(argv[2], NULL, 10); left; left--) {
		for (unsigned long core = 0; core < cores; core++)
			ktally_inc(ktally_counter_core(counter, core));
		usleep(1000);
	}
	free(key);
	return 0;
}
