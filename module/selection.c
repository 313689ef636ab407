// SPDX-License-Identifier: GPL-2.0
/* Which counters a capture samples, and reading them. */
#include <linux/rculist.h>
#include <linux/slab.h>

#include "directory.h"
#include "provider.h"
#include "selection.h"

/* The most that a tick reads with interrupts off, in cache lines. More goes to the worker. */
#define TIMER_LINES 4096

void ktally_selection_init(struct ktally_selection *selection, const struct ktally_scope *scope,
			   u32 watcher)
{
	selection->scope = *scope;
	selection->watcher = watcher;
	get_pid(scope->root);
	xa_init_flags(&selection->columns, XA_FLAGS_ACCOUNT);
}

void ktally_selection_destroy(struct ktally_selection *selection)
{
	struct ktally_column *column;
	unsigned long id;

	xa_for_each(&selection->columns, id, column) {
		ktally_definition_put(column->instance->definition);
		kfree(column);
		cond_resched();
	}
	xa_destroy(&selection->columns);
	kvfree(selection->active);
	kvfree(selection->values);
	ktally_patterns_free(selection->patterns);
	put_pid(selection->scope.root);
}

static void activate(struct ktally_selection *selection, struct ktally_column *column)
{
	column->parted = false;
	selection->active[selection->nr_active] = column;
	selection->values[selection->nr_active++] = (struct ktally_value){
		.id = column->instance->id
	};
}

static int grow(struct ktally_selection *selection)
{
	u32 capacity = max(2 * selection->capacity, 16U);
	struct ktally_column **active = kvcalloc(capacity, sizeof(void *), GFP_KERNEL_ACCOUNT);
	struct ktally_value *values = kvcalloc(capacity, sizeof(*values), GFP_KERNEL_ACCOUNT);
	int err = active && values ? 0 : -ENOMEM;

	if (!err) {
		for (u32 i = 0; i < selection->nr_active; i++) {
			active[i] = selection->active[i];
			values[i] = selection->values[i];
		}
		swap(selection->active, active);
		swap(selection->values, values);
		selection->capacity = capacity;
	}
	kvfree(active);
	kvfree(values);
	return err;
}

static struct ktally_column *add_column(struct ktally_selection *selection,
					struct ktally_instance *instance)
{
	struct ktally_column *column;

	if (selection->nr_columns == selection->capacity && grow(selection))
		return ERR_PTR(-ENOMEM);
	column = kzalloc(sizeof(*column), GFP_KERNEL_ACCOUNT);
	if (!column || xa_insert(&selection->columns, instance->id, column, GFP_KERNEL_ACCOUNT)) {
		kfree(column);
		return ERR_PTR(-ENOMEM);
	}
	kref_get(&instance->definition->ref);
	column->instance = instance;
	column->settled = ktally_counter_settled(instance, &selection->scope);
	INIT_LIST_HEAD(&column->unannounced);
	selection->nr_columns++;
	return column;
}

/* Do all that can fail in selecting @patterns. What is sampled stays as it is. */
int ktally_selection_prepare(struct ktally_selection *selection,
			     const struct ktally_patterns *patterns)
{
	struct ktally_instance *instance;
	unsigned long id = 0;

	while ((instance = ktally_directory_next(&id, &selection->scope)))
		if (ktally_patterns_match(patterns, instance) &&
		    !xa_load(&selection->columns, instance->id) &&
		    IS_ERR(add_column(selection, instance)))
			return -ENOMEM;
	return 0;
}

/* Takes over @patterns. If the last reading was lost, the columns that go keep theirs. */
void ktally_selection_replace(struct ktally_selection *selection,
			      struct ktally_patterns *patterns, bool last_reading_lost)
{
	struct ktally_column *column;
	unsigned long id;

	for (u32 i = 0; i < selection->nr_active; i++) {
		selection->active[i]->parted = last_reading_lost;
		selection->active[i]->parting_value = selection->values[i].value;
	}
	ktally_patterns_free(selection->patterns);
	selection->patterns = patterns;
	selection->nr_active = 0;
	xa_for_each(&selection->columns, id, column) {
		if (ktally_patterns_match(patterns, column->instance))
			activate(selection, column);
		cond_resched();
	}
}

/* Select a new counter if it matches. Return its column, NULL if it does not, or an error. */
struct ktally_column *ktally_selection_offer(struct ktally_selection *selection,
					     struct ktally_instance *instance)
{
	struct ktally_column *column;

	if (!selection->patterns || !ktally_patterns_match(selection->patterns, instance) ||
	    !ktally_scope_has_counter(&selection->scope, instance->definition->flags))
		return NULL;
	column = add_column(selection, instance);
	if (!IS_ERR(column))
		activate(selection, column);
	return column;
}

static __always_inline s64 read_column(const struct ktally_column *column, u32 watcher)
{
	struct ktally_share *share;
	s64 sum = column->settled;

	list_for_each_entry_rcu(share, &column->instance->shares, node,
				lockdep_is_held(&ktally_lock))
		if (test_bit(watcher, share->provider->watchers))
			sum += ktally_share_read(share);
	return sum;
}

s64 ktally_selection_read_column(const struct ktally_selection *selection,
				 const struct ktally_column *column)
{
	return read_column(column, selection->watcher);
}

static u32 lines_to_read(const struct ktally_column *column)
{
	return 1 + READ_ONCE(column->instance->nr_shares) * (nr_cpu_ids + 1);
}

/* Return false, having read only some, if it is too much for a timer. */
bool ktally_selection_read_in_timer(struct ktally_selection *selection)
{
	struct ktally_value *values = selection->values;
	struct ktally_column **active = selection->active;
	u32 count = selection->nr_active, watcher = selection->watcher;
	u32 lines = 0, i;

	if (selection->heavy)
		return false;
	rcu_read_lock();
	for (i = 0; i < count; i++) {
		lines += lines_to_read(active[i]);
		if (lines > TIMER_LINES)
			break;
		values[i].value = read_column(active[i], watcher);
	}
	rcu_read_unlock();
	return i == count;
}

void ktally_selection_read(struct ktally_selection *selection)
{
	u64 lines = 0;

	lockdep_assert_held(&ktally_lock);
	for (u32 i = 0; i < selection->nr_active; i++) {
		lines += lines_to_read(selection->active[i]);
		selection->values[i].value = read_column(selection->active[i], selection->watcher);
		cond_resched();
	}
	selection->heavy = lines > TIMER_LINES;
}

/* Read, and append the readings that deselected columns still owe. Return how many in all. */
u32 ktally_selection_read_last(struct ktally_selection *selection)
{
	u32 count = selection->nr_active;
	struct ktally_column *column;
	unsigned long id;

	ktally_selection_read(selection);
	xa_for_each(&selection->columns, id, column)
		if (column->parted)
			selection->values[count++] = (struct ktally_value){
				.id = id, .value = column->parting_value
			};
	return count;
}
