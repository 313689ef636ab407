/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KTALLY_PROVIDER_H
#define KTALLY_PROVIDER_H

#include <linux/xarray.h>

#include "counter.h"
#include "pages.h"
#include "quota.h"

/*
 * An open file that counts, or one registration by a driver. Its shares last
 * until it leaves, and its memory a grace period longer.
 */
struct ktally_provider {
	/* The captures that count its shares. A bit is cleared only while its capture is held. */
	DECLARE_BITMAP(watchers, KTALLY_MAX_CAPTURES);
	struct list_head node;		/* in ktally_providers */
	kuid_t uid;
	struct pid *process;		/* NULL for a driver */
	struct xarray shares;		/* those in slabs by slot, then the rest by id */
	u32 nr_shares;
	struct ktally_pages *slabs[KTALLY_MAX_SLABS];
	struct rcu_work free_work;
};

extern struct list_head ktally_providers;

struct ktally_provider *ktally_provider_create(kuid_t uid, char *why);
void ktally_provider_leave(struct ktally_provider *provider);

int ktally_provider_join_slab(struct ktally_provider *provider,
			      struct ktally_definition *definition, u32 slot, char *why);
int ktally_provider_join(struct ktally_provider *provider, struct ktally_instance *first,
			 u32 count, char *why);
struct ktally_share *ktally_provider_find(struct ktally_provider *provider, u32 id);

u32 ktally_provider_slab_size(void);
int ktally_provider_mmap(struct ktally_provider *provider, struct vm_area_struct *vma);

#endif
