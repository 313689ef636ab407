/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KTALLY_PROVIDER_H
#define KTALLY_PROVIDER_H

#include <linux/xarray.h>

#include "counter.h"
#include "pages.h"
#include "quota.h"

#define KTALLY_MAX_SLOTS (KTALLY_MAX_SLABS * KTALLY_SLAB_SLOTS)

/*
 * An open file that counts, a backend, or one registration by a driver. Its shares last
 * until it leaves, and its memory a grace period longer.
 */
struct ktally_provider {
	bool gone[2];			/* for each copy of the views: they hold its counts */
	kuid_t uid;
	DECLARE_BITMAP(watchers, KTALLY_MAX_CAPTURES);	/* the captures that have it in scope */
	u32 id;
	struct pid *process;		/* NULL for a driver */
	char name[KTALLY_BACKEND_NAME_SIZE];
	struct xarray shares;		/* by id: one in kernel memory, then one in a slab */
	bool marks_gauges;		/* its latest join had KTALLY_JOIN_MARK_SET */
	u32 slab_kib;
	DECLARE_BITMAP(slots, KTALLY_MAX_SLOTS);
	struct ktally_pages *slabs[KTALLY_MAX_SLABS];	/* each set once; mmap() takes no lock */
	struct rcu_work free_work;
};

extern struct xarray ktally_providers;	/* by id */

struct ktally_provider *ktally_provider_create(kuid_t uid, const char *name, char *why);
void ktally_provider_leave(struct ktally_provider *provider);

int ktally_provider_join_slab(struct ktally_provider *provider,
			      struct ktally_definition *definition, u32 slot, char *why);
int ktally_provider_join(struct ktally_provider *provider, struct ktally_instance *first,
			 u32 count, char *why);
struct ktally_share *ktally_provider_find(struct ktally_provider *provider, u32 id);

size_t ktally_providers_encode(u64 *next, const struct ktally_scope *scope,
			       struct ktally_record_provider *record);

u32 ktally_provider_slab_size(void);
int ktally_provider_mmap(struct ktally_provider *provider, struct vm_area_struct *vma);

#endif
