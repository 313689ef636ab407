/* SPDX-License-Identifier: GPL-2.0 */
/* Where a share's value lies, and summing it. */
#ifndef KTALLY_CELLS_H
#define KTALLY_CELLS_H

#include <linux/cpumask.h>

#include "core.h"

/* A counter has rows in a slab, or cells in kernel memory. A gauge has only its base. */
struct ktally_cells {
	const struct ktally_slot *first_row;
	const struct ktally_slot *shared_row;	/* follows the CPUs' rows */
	atomic64_t __percpu *percpu;
	const atomic64_t *base;			/* in the shared row, if there is a slab */
	const atomic64_t *is_set;		/* 0 until a gauge's first update; or NULL */
};

/* Whether the cells hold a value. Read them after this. */
static __always_inline bool ktally_cells_are_set(const struct ktally_cells *cells)
{
	/* Pairs with the releases in ktally_mark_set() and in the library's mark_set(). */
	return !cells->is_set || atomic64_read_acquire(cells->is_set);
}

/* The process may be writing, and a plain 64-bit load tears on a 32-bit machine. */
static __always_inline s64 ktally_cell_read(const __s64 *cell)
{
	return atomic64_read((const atomic64_t *)cell);
}

static __always_inline s64 ktally_slot_read(const struct ktally_slot *slot)
{
	return ktally_cell_read(&slot->rseq) + ktally_cell_read(&slot->atomic);
}

static __always_inline s64 ktally_slot_read_cpu(const struct ktally_slot *first_row,
						unsigned int cpu)
{
	return ktally_slot_read(&first_row[(size_t)cpu * KTALLY_SLAB_SLOTS]);
}

static inline s64 ktally_cells_read_cpu(const struct ktally_cells *cells, unsigned int cpu)
{
	if (cells->first_row)
		return ktally_slot_read_cpu(cells->first_row, cpu);
	return cells->percpu ? atomic64_read(per_cpu_ptr(cells->percpu, cpu)) : 0;
}

static inline bool ktally_cpus_are_dense(void)
{
	return num_possible_cpus() == nr_cpu_ids;
}

/* This and the next give @sum plus what was added on any CPU. */
static __always_inline s64 ktally_cells_add_rows(const struct ktally_cells *cells, s64 sum)
{
	const struct ktally_slot *slot = cells->first_row;

	do {
		sum += ktally_slot_read(slot);
		slot += KTALLY_SLAB_SLOTS;
	} while (slot != cells->shared_row);
	return sum;
}

/* A tick passes @dense, to save a test for each CPU. for_each_possible_cpu() would call out. */
static __always_inline s64 ktally_cells_add_percpu(const struct ktally_cells *cells, s64 sum,
						   bool dense)
{
	unsigned long cpu = nr_cpu_ids;

	do {
		if (dense || cpu_possible(cpu - 1))
			sum += atomic64_read(per_cpu_ptr(cells->percpu, cpu - 1));
	} while (--cpu);
	return sum;
}

static inline s64 ktally_cells_sum_cpus(const struct ktally_cells *cells)
{
	if (cells->first_row)
		return ktally_cells_add_rows(cells, 0);
	return cells->percpu ? ktally_cells_add_percpu(cells, 0, false) : 0;
}

static inline s64 ktally_cells_read(const struct ktally_cells *cells)
{
	return atomic64_read(cells->base) + ktally_cells_sum_cpus(cells);
}

#endif
