// SPDX-License-Identifier: GPL-2.0
/*
 * What was added on one CPU, which perf asks at every context switch. A counter can
 * have hundreds of processes as providers, so their slots are kept in an array: its
 * loads overlap, where a list's would wait for each other.
 */
#include <linux/slab.h>

#include "view.h"

struct ktally_rows {
	struct rcu_head rcu;
	u32 capacity;
	u32 count[2];
	const struct ktally_slot *first_rows[][2];
};

static s64 sum_slabs(const struct ktally_rows *rows, unsigned int cpu, unsigned int copy)
{
	/* Pairs with the release in ktally_cpu_view_add(): the entry comes before the count. */
	u32 count = smp_load_acquire(&rows->count[copy]);
	const struct ktally_slot *const *row = &rows->first_rows[0][copy], *const *end;
	s64 sum = 0;

#pragma GCC unroll 8
	for (end = row + 2 * count; row != end; row += 2)
		sum += ktally_slot_read_cpu(READ_ONCE(*row), cpu);
	return sum;
}

static s64 sum_kernel_shares(const struct ktally_view *view, unsigned int cpu, unsigned int copy)
{
	struct ktally_share *share;
	s64 sum = 0;

	ktally_for_each_share(share, view->instance) {
		if (share->cells.first_row)
			break;
		if (ktally_view_has_share(view, share, copy))
			sum += ktally_cells_read_cpu(&share->cells, cpu);
	}
	return sum;
}

/* From some arbitrary start. */
s64 ktally_cpu_view_read(const struct ktally_view *view, unsigned int cpu)
{
	unsigned int sequence, copy;
	bool hurried = false;
	s64 sum;

	rcu_read_lock();
	do {
		sequence = ktally_views_begin();
		/* Pairs with those in the latch: the array does not depend on the copy. */
		smp_rmb();
		copy = sequence & 1;
		sum = view->by_cpu->settled[cpu][copy] + sum_kernel_shares(view, cpu, copy) +
		      sum_slabs(rcu_dereference(view->by_cpu->rows), cpu, copy);
	} while (ktally_views_retry(sequence, &hurried));
	rcu_read_unlock();
	return sum;
}

static struct ktally_rows *rows_of(const struct ktally_cpu_view *by_cpu)
{
	return rcu_dereference_protected(by_cpu->rows, lockdep_is_held(&ktally_lock));
}

static struct ktally_rows *alloc_rows(u32 capacity)
{
	struct ktally_rows *rows;

	rows = kvzalloc(struct_size(rows, first_rows, capacity), KTALLY_GFP_LARGE);
	if (rows)
		rows->capacity = capacity;
	return rows;
}

/* For a view that has just been attached. */
int ktally_cpu_view_create(struct ktally_view *view)
{
	struct ktally_rows *rows = alloc_rows(view->instance->nr_shares + 1);
	struct ktally_cpu_view *by_cpu;
	struct ktally_share *share;

	by_cpu = kzalloc(struct_size(by_cpu, settled, nr_cpu_ids), GFP_KERNEL_ACCOUNT);
	if (!rows || !by_cpu) {
		kvfree(rows);
		kfree(by_cpu);
		return -ENOMEM;
	}
	RCU_INIT_POINTER(by_cpu->rows, rows);
	ktally_for_each_share(share, view->instance)
		if (ktally_view_has_share(view, share, 0))
			ktally_cpu_view_add(by_cpu, share);
	view->by_cpu = by_cpu;
	return 0;
}

/* No one reads it any more. */
void ktally_cpu_view_destroy(struct ktally_cpu_view *by_cpu)
{
	kvfree(rows_of(by_cpu));
	kfree(by_cpu);
}

/* For one more share. */
int ktally_cpu_view_make_room(struct ktally_cpu_view *by_cpu)
{
	struct ktally_rows *old = rows_of(by_cpu), *rows;

	if (old->count[0] < old->capacity)
		return 0;
	rows = alloc_rows(2 * old->capacity);
	if (!rows)
		return -ENOMEM;
	memcpy(rows->count, old->count, sizeof(rows->count));
	memcpy(rows->first_rows, old->first_rows, flex_array_size(old, first_rows, old->capacity));
	rcu_assign_pointer(by_cpu->rows, rows);
	kvfree_rcu(old, rcu);
	return 0;
}

void ktally_cpu_view_add(struct ktally_cpu_view *by_cpu, const struct ktally_share *share)
{
	struct ktally_rows *rows = rows_of(by_cpu);

	for (int copy = 0; share->cells.first_row && copy < 2; copy++) {
		WRITE_ONCE(rows->first_rows[rows->count[copy]][copy], share->cells.first_row);
		/* Pairs with the acquire in sum_slabs(). */
		smp_store_release(&rows->count[copy], rows->count[copy] + 1);
	}
}

/* In the first copy, which readers have left. A late one finds only shares that it may read. */
void ktally_cpu_view_settle(struct ktally_cpu_view *by_cpu, const struct ktally_share *share)
{
	struct ktally_rows *rows = rows_of(by_cpu);
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		by_cpu->settled[cpu][0] += ktally_cells_read_cpu(&share->cells, cpu);
	for (u32 i = 0; i < rows->count[0]; i++) {
		if (rows->first_rows[i][0] == share->cells.first_row) {
			WRITE_ONCE(rows->count[0], rows->count[0] - 1);
			WRITE_ONCE(rows->first_rows[i][0], rows->first_rows[rows->count[0]][0]);
			break;
		}
	}
}

void ktally_cpu_view_update_second_copy(struct ktally_cpu_view *by_cpu)
{
	struct ktally_rows *rows = rows_of(by_cpu);
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		by_cpu->settled[cpu][1] = by_cpu->settled[cpu][0];
	for (u32 i = 0; i < rows->count[0]; i++)
		WRITE_ONCE(rows->first_rows[i][1], rows->first_rows[i][0]);
	WRITE_ONCE(rows->count[1], rows->count[0]);
}
