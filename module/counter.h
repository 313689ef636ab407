/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KTALLY_COUNTER_H
#define KTALLY_COUNTER_H

#include <linux/cpumask.h>

#include "definition.h"
#include "scope.h"

/*
 * One provider's part of one counter: in a slab that a process writes, or in
 * @kernel for a driver and for updates by ioctl. No cell is in both, because an
 * interrupt does not abort a restartable sequence.
 */
struct ktally_share {
	struct list_head node;			/* in the instance's shares */
	struct ktally_provider *provider;
	const atomic64_t *base;			/* in the slab's shared row, or kernel.base */
	const struct ktally_slot *first_row;	/* NULL for a gauge and without a slab */
	struct ktally_counter kernel;
	/* What a polled counter gained while no one watched: in the total, but in no view. */
	atomic64_t unseen;
	struct ktally_instance *instance;
	struct ktally_account *account;
};

/* The process may be writing, and a plain 64-bit load tears on a 32-bit machine. */
static inline s64 ktally_cell_read(const __s64 *cell)
{
	return atomic64_read((const atomic64_t *)cell);
}

/* What was added on any CPU, without the base. */
static inline s64 ktally_share_sum_cpus(const struct ktally_share *share)
{
	const struct ktally_slot *slot = share->first_row;
	unsigned int cpu;
	s64 sum = 0;

	if (slot) {
		for (cpu = nr_cpu_ids; cpu; cpu--, slot += KTALLY_SLAB_SLOTS)
			sum += ktally_cell_read(&slot->rseq) + ktally_cell_read(&slot->atomic);
	} else if (share->kernel.cells) {
		/* for_each_possible_cpu() calls out, and would cost a tick its registers. */
		for (cpu = 0; cpu < nr_cpu_ids; cpu++)
			if (cpu_possible(cpu))
				sum += atomic64_read(per_cpu_ptr(share->kernel.cells, cpu));
	}
	return sum;
}

static inline s64 ktally_share_read(const struct ktally_share *share)
{
	return atomic64_read(share->base) + ktally_share_sum_cpus(share);
}

static inline s64 ktally_share_total(const struct ktally_share *share)
{
	return ktally_share_read(share) + atomic64_read(&share->unseen);
}

static inline s64 ktally_share_read_cpu(const struct ktally_share *share, unsigned int cpu)
{
	if (share->first_row) {
		const struct ktally_slot *slot = &share->first_row[(size_t)cpu * KTALLY_SLAB_SLOTS];

		return ktally_cell_read(&slot->rseq) + ktally_cell_read(&slot->atomic);
	}
	return share->kernel.cells ? atomic64_read(per_cpu_ptr(share->kernel.cells, cpu)) : 0;
}

struct ktally_share *ktally_share_create(struct ktally_provider *provider,
					 struct ktally_instance *instance,
					 const struct ktally_slot *slot, char *why);
void ktally_share_publish(struct ktally_share *share);
void ktally_share_retire(struct ktally_share *share);
void ktally_share_discard(struct ktally_share *share);
void ktally_share_free(struct ktally_share *share);
void ktally_share_set(struct ktally_share *share, s64 value);

s64 ktally_counter_settled(const struct ktally_instance *instance,
			   const struct ktally_scope *scope);
s64 ktally_counter_total(const struct ktally_instance *instance, const struct ktally_scope *scope);
struct ktally_value ktally_counter_value(const struct ktally_instance *instance,
					 const struct ktally_scope *scope);
int ktally_counter_update_standing(struct ktally_instance *instance,
				   const struct ktally_scope *scope, bool set, s64 *value,
				   char *why);
void ktally_counter_reset(struct ktally_instance *instance);
void ktally_counter_close_accounts(struct ktally_instance *instance);

#endif
