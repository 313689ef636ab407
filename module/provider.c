// SPDX-License-Identifier: GPL-2.0
/* Providers: who counts, and the memory that they count in. */
#include <linux/mm.h>
#include <linux/nospec.h>
#include <linux/sched/signal.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "directory.h"
#include "provider.h"
#include "view.h"
#include "watch.h"

#define NO_SLOT U32_MAX

static_assert(KTALLY_SLAB_SLOTS * sizeof(struct ktally_slot) == 1 << KTALLY_ROW_SHIFT);

DEFINE_XARRAY_ALLOC1(ktally_providers);

static unsigned long share_index(u32 id, bool in_slab)
{
	return 2UL * id + in_slab;
}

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

/* A NULL @name is the calling process's. */
struct ktally_provider *ktally_provider_create(kuid_t uid, const char *name, char *why)
{
	static u32 next_id;
	struct ktally_provider *provider;
	int err = ktally_quota_charge(uid, KTALLY_QUOTA_PROVIDERS, 1, why);

	if (err)
		return ERR_PTR(err);
	provider = kzalloc(sizeof(*provider), GFP_KERNEL_ACCOUNT);
	if (!provider || xa_alloc_cyclic(&ktally_providers, &provider->id, provider, xa_limit_31b,
					 &next_id, GFP_KERNEL) < 0) {
		kfree(provider);
		ktally_quota_uncharge(uid, KTALLY_QUOTA_PROVIDERS, 1);
		return ERR_PTR(-ENOMEM);
	}
	provider->uid = uid;
	strscpy_pad(provider->name, name ?: current->group_leader->comm,
		    name ? sizeof(provider->name) : TASK_COMM_LEN);
	if (!ktally_is_driver(uid))
		provider->process = get_pid(task_tgid(current));
	xa_init_flags(&provider->shares, XA_FLAGS_ACCOUNT);
	INIT_RCU_WORK(&provider->free_work, free_provider);
	ktally_watch_provider(provider);
	return provider;
}

/* Nothing updates its shares any more. Does not fail, and waits for no grace period. */
void ktally_provider_leave(struct ktally_provider *provider)
{
	struct ktally_share *share;
	unsigned long index;

	lockdep_assert_held(&ktally_lock);
	ktally_views_settle(provider);
	xa_for_each(&provider->shares, index, share) {
		ktally_share_retire(share);
		cond_resched();
	}
	ktally_quota_resize(provider->uid, KTALLY_QUOTA_PROVIDER_KIB, &provider->slab_kib, 0, NULL);
	ktally_quota_uncharge(provider->uid, KTALLY_QUOTA_PROVIDERS, 1);
	xa_erase(&ktally_providers, provider->id);
	queue_rcu_work(ktally_wq, &provider->free_work);
}

static int add_slab(struct ktally_provider *provider, u32 index, char *why)
{
	u32 pages = ktally_provider_slab_size() >> PAGE_SHIFT, kib = provider->slab_kib;
	struct ktally_pages *slab;
	int err;

	err = ktally_quota_resize(provider->uid, KTALLY_QUOTA_PROVIDER_KIB, &provider->slab_kib,
				  kib + ktally_provider_slab_size() / SZ_1K, why);
	if (err)
		return err;
	slab = ktally_pages_alloc(index * pages, pages, 0);
	/* Pairs with the acquire in ktally_provider_mmap(). */
	smp_store_release(&provider->slabs[index], slab);
	if (slab)
		return 0;
	ktally_quota_resize(provider->uid, KTALLY_QUOTA_PROVIDER_KIB, &provider->slab_kib, kib,
			    NULL);
	return -ENOMEM;
}

static struct ktally_slot *find_slot(struct ktally_provider *provider, u32 slot, char *why)
{
	u32 index = array_index_nospec(slot / KTALLY_SLAB_SLOTS, KTALLY_MAX_SLABS);
	int err = provider->slabs[index] ? 0 : add_slab(provider, index, why);

	if (err)
		return ERR_PTR(err);
	return (struct ktally_slot *)provider->slabs[index]->addr + slot % KTALLY_SLAB_SLOTS;
}

static int add_share(struct ktally_provider *provider, struct ktally_instance *instance,
		     const struct ktally_slot *slot, char *why)
{
	struct ktally_share *share;
	int err;

	if (IS_ERR(slot))
		return PTR_ERR(slot);
	share = ktally_share_create(provider, instance, slot, why);
	if (IS_ERR(share))
		return PTR_ERR(share);
	err = xa_insert(&provider->shares, share_index(instance->id, slot), share,
			GFP_KERNEL_ACCOUNT);
	if (err)
		ktally_share_discard(share);
	if (err == -EBUSY)
		return ktally_refuse(why, EBUSY, "%s is joined already", instance->key);
	return err;
}

static int refuse_more(char *why)
{
	return ktally_refuse(why, EDQUOT, "the limit of %u counters for one process is reached",
			     KTALLY_MAX_SLOTS);
}

/* All or none of @count instances get a share: from @slot on, or in kernel memory. */
static int add_shares(struct ktally_provider *provider, struct ktally_instance *first, u32 count,
		      u32 slot, char *why)
{
	bool in_slab = slot != NO_SLOT;

	lockdep_assert_held(&ktally_lock);
	for (u32 i = 0; i < count; i++) {
		int err = add_share(provider, &first[i],
				    in_slab ? find_slot(provider, slot + i, why) : NULL, why);

		if (err) {
			while (i--)
				ktally_share_discard(xa_erase(&provider->shares,
							      share_index(first[i].id, in_slab)));
			return err;
		}
	}
	for (u32 i = 0; i < count; i++)
		ktally_share_publish(xa_load(&provider->shares, share_index(first[i].id, in_slab)));
	return 0;
}

int ktally_provider_join_slab(struct ktally_provider *provider,
			      struct ktally_definition *definition, u32 slot, char *why)
{
	u32 count = definition->info.cores;
	int err;

	if (slot > KTALLY_MAX_SLOTS - count)
		return refuse_more(why);
	if (find_next_bit(provider->slots, slot + count, slot) < slot + count)
		return ktally_refuse(why, EBUSY, "slot %u or one after it is taken", slot);
	err = add_shares(provider, definition->instances, count, slot, why);
	if (!err)
		bitmap_set(provider->slots, slot, count);
	return err;
}

/* Join with shares in kernel memory. */
int ktally_provider_join(struct ktally_provider *provider, struct ktally_instance *first,
			 u32 count, char *why)
{
	return add_shares(provider, first, count, NO_SLOT, why);
}

/* The share in kernel memory for @id, or NULL. Needs no lock. */
struct ktally_share *ktally_provider_find(struct ktally_provider *provider, u32 id)
{
	return id < KTALLY_MAX_ID ? xa_load(&provider->shares, share_index(id, false)) : NULL;
}

/* A slab can be mapped once a share lies in it. */
int ktally_provider_mmap(struct ktally_provider *provider, struct vm_area_struct *vma)
{
	unsigned long index = vma->vm_pgoff / (ktally_provider_slab_size() >> PAGE_SHIFT);
	struct ktally_pages *slab;

	if (index >= KTALLY_MAX_SLABS)
		return -EINVAL;
	/* Pairs with the release in add_slab(). */
	slab = smp_load_acquire(&provider->slabs[array_index_nospec(index, KTALLY_MAX_SLABS)]);
	return slab ? ktally_pages_mmap(slab, vma, true) : -EINVAL;
}

/* Fill @record with shares from *@index on, and leave that at the next, or at 0 after the last. */
static u32 encode_shares(struct ktally_provider *provider, u32 *index,
			 const struct ktally_scope *scope, struct ktally_record_provider *record)
{
	u32 room = (KTALLY_MAX_RECORD_SIZE - sizeof(*record)) / sizeof(struct ktally_value);
	struct ktally_share *share;
	unsigned long at;
	u32 count = 0;

	xa_for_each_start(&provider->shares, at, share, *index) {
		u32 flags = ktally_cells_are_set(&share->cells) ? 0 : KTALLY_VALUE_ABSENT;

		if (count == room) {
			*index = at;
			return count;
		}
		if (ktally_scope_has_counter(scope, share->instance->definition->flags))
			record->values[count++] = (struct ktally_value){
				.id = share->instance->id,
				.flags = flags,
				.value = ktally_share_total(share),
			};
	}
	*index = 0;
	return count;
}

/* A position is a provider's id in the high half, and the index of a share in the low. */
size_t ktally_providers_encode(u64 *next, const struct ktally_scope *scope,
			       struct ktally_record_provider *record)
{
	struct ktally_provider *provider;
	unsigned long id = upper_32_bits(*next);

	lockdep_assert_held(&ktally_lock);
	xa_for_each_start(&ktally_providers, id, provider, id) {
		u32 index = provider->id == upper_32_bits(*next) ? lower_32_bits(*next) : 0;
		u32 count;

		if (!ktally_scope_has_user(scope, provider->uid))
			continue;
		count = encode_shares(provider, &index, scope, record);
		if (!count)
			continue;
		*next = (u64)(provider->id + !index) << 32 | index;
		*record = (struct ktally_record_provider){
			.head.size = struct_size(record, values, count),
			.head.type = KTALLY_RECORD_PROVIDER,
			.head.flags = ktally_is_driver(provider->uid) ? KTALLY_COUNTER_DRIVER : 0,
			.head.time = ktime_get_ns() + scope->time_offset,
			.id = provider->id,
			.pid = pid_vnr(provider->process),
		};
		memcpy(record->name, provider->name, sizeof(record->name));
		return record->head.size;
	}
	return 0;
}
