// SPDX-License-Identifier: GPL-2.0
/* Providers: who counts, and the memory that they count in. */
#include <linux/mm.h>
#include <linux/nospec.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "directory.h"
#include "provider.h"
#include "watch.h"

#define MAX_SLOTS (KTALLY_MAX_SLABS * KTALLY_SLAB_SLOTS)

static_assert(KTALLY_SLAB_SLOTS * sizeof(struct ktally_slot) == 1 << KTALLY_ROW_SHIFT);

LIST_HEAD(ktally_providers);

u32 ktally_provider_slab_size(void)
{
	return PAGE_ALIGN((nr_cpu_ids + 1) << KTALLY_ROW_SHIFT);
}

static void free_provider(struct work_struct *work)
{
	struct ktally_provider *provider =
		container_of(to_rcu_work(work), struct ktally_provider, free_work);
	struct ktally_share *share;
	unsigned long index;

	xa_for_each(&provider->shares, index, share) {
		ktally_share_free(share);
		cond_resched();
	}
	xa_destroy(&provider->shares);
	for (int i = 0; i < KTALLY_MAX_SLABS; i++)
		ktally_pages_free(provider->slabs[i]);
	put_pid(provider->process);
	kfree(provider);
}

struct ktally_provider *ktally_provider_create(kuid_t uid, char *why)
{
	struct ktally_provider *provider;
	int err = ktally_quota_charge(uid, KTALLY_QUOTA_PROVIDERS, 1, why);

	if (err)
		return ERR_PTR(err);
	provider = kzalloc(sizeof(*provider), GFP_KERNEL_ACCOUNT);
	if (!provider) {
		ktally_quota_uncharge(uid, KTALLY_QUOTA_PROVIDERS, 1);
		return ERR_PTR(-ENOMEM);
	}
	provider->uid = uid;
	if (!ktally_is_driver(uid))
		provider->process = get_pid(task_tgid(current));
	xa_init_flags(&provider->shares, XA_FLAGS_ACCOUNT);
	INIT_RCU_WORK(&provider->free_work, free_provider);
	list_add_tail(&provider->node, &ktally_providers);
	ktally_watch_provider(provider);
	return provider;
}

/* Nothing updates its shares any more. Does not fail, and waits for no grace period. */
void ktally_provider_leave(struct ktally_provider *provider)
{
	struct ktally_share *share;
	unsigned long index;

	lockdep_assert_held(&ktally_lock);
	ktally_watch_departure(provider);
	xa_for_each(&provider->shares, index, share) {
		ktally_share_retire(share);
		cond_resched();
	}
	for (int i = 0; i < KTALLY_MAX_SLABS; i++)
		if (provider->slabs[i])
			ktally_quota_uncharge(provider->uid, KTALLY_QUOTA_SLABS, 1);
	ktally_quota_uncharge(provider->uid, KTALLY_QUOTA_PROVIDERS, 1);
	list_del(&provider->node);
	queue_rcu_work(ktally_wq, &provider->free_work);
}

static int add_slab(struct ktally_provider *provider, u32 index, char *why)
{
	int err = ktally_quota_charge(provider->uid, KTALLY_QUOTA_SLABS, 1, why);

	if (err)
		return err;
	provider->slabs[index] = ktally_pages_alloc(ktally_provider_slab_size() >> PAGE_SHIFT, 0);
	if (provider->slabs[index])
		return 0;
	ktally_quota_uncharge(provider->uid, KTALLY_QUOTA_SLABS, 1);
	return -ENOMEM;
}

static int add_share(struct ktally_provider *provider, struct ktally_instance *instance,
		     unsigned long index, char *why)
{
	struct ktally_slot *slot = NULL;
	struct ktally_share *share;
	int err;

	if (index < MAX_SLOTS) {
		u32 slab = array_index_nospec(index / KTALLY_SLAB_SLOTS, KTALLY_MAX_SLABS);

		err = provider->slabs[slab] ? 0 : add_slab(provider, slab, why);
		if (err)
			return err;
		slot = provider->slabs[slab]->addr;
		slot += index % KTALLY_SLAB_SLOTS;
	}
	share = ktally_share_create(provider, instance, slot, why);
	if (IS_ERR(share))
		return PTR_ERR(share);
	err = xa_insert(&provider->shares, index, share, GFP_KERNEL_ACCOUNT);
	if (err)
		ktally_share_discard(share);
	return err == -EBUSY ? ktally_refuse(why, EBUSY, "slot %lu is taken", index) : err;
}

static int refuse_more(char *why)
{
	return ktally_refuse(why, EDQUOT, "the limit of %u counters for one process is reached",
			     MAX_SLOTS);
}

/* All or none of @count instances get a share, from @index on. */
static int add_shares(struct ktally_provider *provider, struct ktally_instance *first, u32 count,
		      unsigned long index, char *why)
{
	lockdep_assert_held(&ktally_lock);
	if (provider->nr_shares + count > MAX_SLOTS)
		return refuse_more(why);
	for (u32 i = 0; i < count; i++) {
		int err = add_share(provider, &first[i], index + i, why);

		if (err) {
			while (i--)
				ktally_share_discard(xa_erase(&provider->shares, index + i));
			return err;
		}
	}
	for (u32 i = 0; i < count; i++)
		ktally_share_publish(xa_load(&provider->shares, index + i));
	provider->nr_shares += count;
	return 0;
}

int ktally_provider_join_slab(struct ktally_provider *provider,
			      struct ktally_definition *definition, u32 slot, char *why)
{
	if (slot > MAX_SLOTS - definition->info.cores)
		return refuse_more(why);
	return add_shares(provider, definition->instances, definition->info.cores, slot, why);
}

/* Join with shares in kernel memory. */
int ktally_provider_join(struct ktally_provider *provider, struct ktally_instance *first,
			 u32 count, char *why)
{
	return add_shares(provider, first, count, MAX_SLOTS + first->id, why);
}

/* The share in kernel memory for @id, or NULL. Needs no lock. */
struct ktally_share *ktally_provider_find(struct ktally_provider *provider, u32 id)
{
	return id < KTALLY_MAX_ID ? xa_load(&provider->shares, MAX_SLOTS + id) : NULL;
}

/* A slab can be mapped once a share lies in it. */
int ktally_provider_mmap(struct ktally_provider *provider, struct vm_area_struct *vma)
{
	unsigned long slab_pages = ktally_provider_slab_size() >> PAGE_SHIFT;
	unsigned long index = vma->vm_pgoff / slab_pages;
	struct ktally_pages *slab;

	lockdep_assert_held(&ktally_lock);
	if (index >= KTALLY_MAX_SLABS)
		return -EINVAL;
	slab = provider->slabs[array_index_nospec(index, KTALLY_MAX_SLABS)];
	return slab ? ktally_pages_mmap(slab, vma, vma->vm_pgoff % slab_pages, true) : -EINVAL;
}
