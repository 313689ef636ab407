// SPDX-License-Identifier: GPL-2.0
/* Views: the totals that captures and perf events read. */
#include "counter.h"

static_assert(offsetof(struct ktally_summands, flags) == offsetof(struct ktally_value, flags));

static u32 nr_slabs(u32 counts)
{
	return counts % KTALLY_ONE_OTHER;
}

static u32 nr_others(u32 counts)
{
	return counts / KTALLY_ONE_OTHER;
}

static u32 counts_of(const struct ktally_summands *summands)
{
	/* Pairs with the release in append_share(): the entries come before their number. */
	return smp_load_acquire(&summands->counts);
}

struct ktally_value ktally_view_value(const struct ktally_view *view)
{
	const struct ktally_summands *summands = ktally_summands_of(view);
	/* Pairs with the release in ktally_views_move_account(). */
	struct ktally_value total = { summands->id, smp_load_acquire(&summands->flags) };
	u32 counts = counts_of(summands);

	total.value = atomic64_read(&summands->retired);
	for (u32 i = 0; i < nr_slabs(counts); i++)
		total.value += ktally_slab_sum(summands->entries[i].slab, ktally_rows());
	for (u32 i = 0; i < nr_others(counts); i++) {
		if (ktally_share_has_value(summands->entries[i].other)) {
			total.value += ktally_share_read(summands->entries[i].other);
			total.flags = 0;
		}
	}
	return total;
}

/* What was added on @cpu, from some arbitrary start. perf asks at every context switch. */
s64 ktally_view_read_cpu(const struct ktally_view *view, unsigned int cpu)
{
	const struct ktally_summands *summands = ktally_summands_of(view);
	s64 sum = summands->retired_by_cpu[cpu];
	u32 counts = counts_of(summands);

#pragma GCC unroll 8
	for (u32 i = 0; i < nr_slabs(counts); i++)
		sum += ktally_slab_read_cpu(summands->entries[i].slab, cpu);
	for (u32 i = 0; i < nr_others(counts); i++)
		sum += ktally_share_read_cpu(summands->entries[i].other, cpu);
	return sum;
}

/* What reading it costs, in cache lines. */
u32 ktally_view_lines(const struct ktally_view *view)
{
	u32 nr_rows = ktally_instance_has_one_cell(view->instance) ? 0 : ktally_nr_rows();

	return 1 + READ_ONCE(view->nr_shares) * (1 + nr_rows);
}

static void count_wanted(struct ktally_view *view, s32 change)
{
	u32 *wanted = &view->load->wanted[!ktally_instance_has_one_cell(view->instance)];

	WRITE_ONCE(*wanted, *wanted + change);
}

static void count_shares(struct ktally_view *view, s32 change)
{
	WRITE_ONCE(view->nr_shares, view->nr_shares + change);
	if (!view->load)
		return;
	view->load->all += change;
	if (view->period_ns)
		count_wanted(view, change);
}

/*
 * Charge a capture for its views' entries, and for @more. One that sees other users' shares is
 * trusted, since a refusal would fail their joins. An array can be half empty.
 */
static int charge_entries(struct ktally_view *view, u32 more, char *why)
{
	const u32 per_kib = SZ_1K / (2 * sizeof_field(struct ktally_summands, entries[0]));

	if (!view->load || view->scope->privileged)
		return 0;
	return ktally_quota_resize(view->scope->uid, KTALLY_QUOTA_CAPTURE_KIB, &view->load->kib,
				   (view->load->all + more) / per_kib, why);
}

static struct ktally_summands *alloc_summands(const struct ktally_view *view, u32 capacity)
{
	struct ktally_summands *summands = NULL;
	size_t size = struct_size(summands, entries, capacity);

	if (capacity < KTALLY_ONE_OTHER)
		summands = ktally_alloc(size + (view->by_cpu ? nr_cpu_ids * sizeof(s64) : 0));
	if (!summands)
		return NULL;
	summands->id = view->instance->id;
	summands->capacity = capacity;
	summands->retired_by_cpu = view->by_cpu ? (void *)summands + size : NULL;
	return summands;
}

/* Return a copy of the view's summands with room for @capacity of each kind, or NULL. */
static struct ktally_summands *copy_summands(const struct ktally_view *view, u32 capacity)
{
	struct ktally_summands *new = alloc_summands(view, capacity);
	struct ktally_summands *old = ktally_summands_of(view);

	if (!new)
		return NULL;
	new->counts = old->counts;
	new->retired = old->retired;
	new->flags = old->flags;
	memcpy(new->entries, old->entries,
	       flex_array_size(old, entries, min(capacity, old->capacity)));
	if (view->by_cpu)
		memcpy(new->retired_by_cpu, old->retired_by_cpu, nr_cpu_ids * sizeof(s64));
	return new;
}

static void note_only_share(struct ktally_summands *summands)
{
	const struct ktally_share *other = summands->entries[0].other;
	bool has_counter = summands->counts == KTALLY_ONE_OTHER && other->kernel.cells;

	/* ktally_view_read_single() depends on the address, and so sees the cells. */
	smp_store_release(&summands->only_counter, has_counter ? &other->kernel : NULL);
	/* Likewise. */
	smp_store_release(&summands->only_slab,
			  summands->counts == KTALLY_ONE_SLAB ? summands->entries[0].slab : NULL);
}

static void replace_summands(struct ktally_view *view, struct ktally_summands *new)
{
	struct ktally_summands *old = ktally_summands_of(view);

	note_only_share(new);
	rcu_assign_pointer(view->summands, new);
	kvfree_rcu(old, rcu);
}

static void append_share(struct ktally_view *view, const struct ktally_share *share)
{
	struct ktally_summands *summands = ktally_summands_of(view);
	u32 counts = summands->counts;

	count_shares(view, 1);
	if (share->first_row)
		summands->entries[nr_slabs(counts)].slab = share->first_row;
	else
		summands->entries[nr_others(counts)].other = share;
	/* Pairs with the acquire in counts_of(). */
	smp_store_release(&summands->counts,
			  counts + (share->first_row ? KTALLY_ONE_SLAB : KTALLY_ONE_OTHER));
	note_only_share(summands);
}

/* @view is zeroed, but for @load and @by_cpu. */
int ktally_view_attach(struct ktally_view *view, struct ktally_instance *instance,
		       const struct ktally_scope *scope, char *why)
{
	struct ktally_value retired = ktally_accounts_sum(instance, scope);
	struct ktally_summands *summands;
	struct ktally_share *share;
	u32 count = 0;
	int err;

	view->instance = instance;
	view->scope = scope;
	list_for_each_entry(share, &instance->shares, node)
		count += ktally_scope_has_provider(scope, share->provider);
	summands = alloc_summands(view, count ?: 1);
	err = summands ? charge_entries(view, count, why) : -ENOMEM;
	if (err) {
		kvfree(summands);
		return err;
	}
	atomic64_set(&summands->retired, retired.value);
	summands->flags = retired.flags;
	RCU_INIT_POINTER(view->summands, summands);
	list_for_each_entry(share, &instance->shares, node)
		if (ktally_scope_has_provider(scope, share->provider))
			append_share(view, share);
	kref_get(&instance->definition->ref);
	list_add_tail(&view->node, &instance->views);
	return 0;
}

/* No one reads it any more. The caller then lets the backends know. */
void ktally_view_detach(struct ktally_view *view)
{
	ktally_view_want(view, 0);
	count_shares(view, -view->nr_shares);
	charge_entries(view, 0, NULL);
	list_del(&view->node);
	kvfree(ktally_summands_of(view));
	ktally_definition_put(view->instance->definition);
}

/* The caller then lets the backends know. */
void ktally_view_want(struct ktally_view *view, u64 period_ns)
{
	lockdep_assert_held(&ktally_lock);
	if (view->period_ns == period_ns)
		return;
	if (view->load)
		count_wanted(view, (!!period_ns - !!view->period_ns) * view->nr_shares);
	view->period_ns = period_ns;
	if (!list_empty(&view->instance->bindings))
		ktally_counter_notify(KTALLY_WANTED, view->instance);
}

/* Before its first reading, take in what a polled counter gained while no reader had it. */
void ktally_view_add_idle_gain(struct ktally_view *view)
{
	struct ktally_summands *summands = ktally_summands_of(view);

	for (u32 i = 0; i < nr_others(summands->counts); i++)
		atomic64_add(atomic64_read(&summands->entries[i].other->idle_gain),
			     &summands->retired);
}

bool ktally_views_pin(const struct ktally_instance *instance)
{
	struct ktally_view *view;

	list_for_each_entry(view, &instance->views, node)
		if (refcount_read(&view->pins))
			return true;
	return false;
}

/* This comes before ktally_views_add(), which cannot fail. */
int ktally_views_make_room(const struct ktally_share *share, char *why)
{
	struct ktally_view *view;

	list_for_each_entry(view, &share->instance->views, node) {
		struct ktally_summands *summands = ktally_summands_of(view);
		u32 used = (share->first_row ? nr_slabs : nr_others)(summands->counts);
		int err;

		if (!ktally_scope_has_provider(view->scope, share->provider))
			continue;
		err = ktally_is_driver(share->provider->uid) ? 0 : charge_entries(view, 1, why);
		if (err)
			return err;
		if (used < summands->capacity)
			continue;
		summands = copy_summands(view, 2 * used);
		if (!summands)
			return -ENOMEM;
		replace_summands(view, summands);
	}
	return 0;
}

void ktally_views_add(const struct ktally_share *share)
{
	struct ktally_view *view;

	list_for_each_entry(view, &share->instance->views, node)
		if (ktally_scope_has_provider(view->scope, share->provider))
			append_share(view, share);
}

static int fold_share(struct ktally_view *view, const struct ktally_share *share)
{
	struct ktally_summands *summands = ktally_summands_of(view);
	u32 slabs = nr_slabs(summands->counts), others = nr_others(summands->counts);
	u32 count = share->first_row ? slabs : others, i = 0;
	unsigned int cpu;

	while (i < count && (share->first_row ? summands->entries[i].slab != share->first_row :
						summands->entries[i].other != share))
		i++;
	if (i == count)
		return 0;
	summands = copy_summands(view, max(slabs, others));
	if (!summands)
		return -ENOMEM;
	if (share->first_row)
		summands->entries[i].slab = summands->entries[count - 1].slab;
	else
		summands->entries[i].other = summands->entries[count - 1].other;
	summands->counts -= share->first_row ? KTALLY_ONE_SLAB : KTALLY_ONE_OTHER;
	if (!ktally_instance_is_gauge(share->instance))
		atomic64_add(ktally_share_read(share), &summands->retired);
	for (i = 0; view->by_cpu && i < ktally_nr_used_cpus(); i++) {
		cpu = ktally_used_cpus[i];
		summands->retired_by_cpu[cpu] += ktally_share_read_cpu(share, cpu);
	}
	replace_summands(view, summands);
	count_shares(view, -1);
	charge_entries(view, 0, NULL);
	return 0;
}

/* Take a retired share out of the views, which keep its counts. A failed call can be repeated. */
int ktally_views_fold(const struct ktally_share *share)
{
	struct ktally_view *view;
	int err = 0;

	lockdep_assert_held(&ktally_lock);
	list_for_each_entry(view, &share->instance->views, node)
		err = err ?: fold_share(view, share);
	return err;
}

/* The calling process has moved @uid's account by @amount, to @balance. */
void ktally_views_move_account(struct ktally_instance *instance, kuid_t uid, s64 amount,
			       s64 balance)
{
	struct ktally_view *view;

	list_for_each_entry(view, &instance->views, node) {
		struct ktally_summands *summands = ktally_summands_of(view);

		if (!ktally_scope_has_process(view->scope, uid, task_tgid(current)))
			continue;
		/* A tree has not seen the level that the gauge stood at before. */
		if (view->scope->root && ktally_instance_is_gauge(instance))
			atomic64_set(&summands->retired, balance);
		else
			atomic64_add(amount, &summands->retired);
		/* Pairs with the acquire in ktally_view_value(). */
		smp_store_release(&summands->flags, 0);
	}
}
