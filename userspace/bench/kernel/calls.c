// SPDX-License-Identifier: GPL-2.0
/*
 * What a program's own thread runs for each call, with the real module. Each
 * figure is the least of its batches, less that of the same loop left empty.
 */
#include <float.h>

#include "bench.h"

#define CALLS	1000

/* The barrier stands for the program's work, across which nothing stays in a register. */
#define COST_OF(call) ({						\
	double least = DBL_MAX;						\
									\
	for (int batch = 0; batch < BATCHES; batch++) {			\
		double ns = -now_ns();					\
									\
		for (int i = 0; i < CALLS; i++) {			\
			call;						\
			__asm__ volatile("" : : : "memory");		\
		}							\
		ns += now_ns();						\
		least = ns < least ? ns : least;			\
	}								\
	least / CALLS;							\
})

int main(void)
{
	struct ktally_counter *counter = bench_counter("Calls", 1);
	double loop = COST_OF();

	need_module();
	print_result(COST_OF(ktally_inc(counter)) - loop, "ns", "calls.add");
	print_result(COST_OF(KTALLY_SPAN("CpuRef", "conv1")) - loop, "ns", "calls.span_unheard");
	if (ktally_read(counter) != CALLS * BATCHES || ktally_is_listening())
		errx(1, "the total is wrong, or a capture is running");
	return 0;
}
