// SPDX-License-Identifier: GPL-2.0
/* Which counters a capture samples. */
#include <linux/sizes.h>
#include <linux/slab.h>

#include "backend.h"
#include "directory.h"
#include "selection.h"
#include "ticker.h"

/* A later counter's column is made while its program waits. That must not wake the OOM killer. */
#define COLUMN_GFP (KTALLY_GFP_LARGE | __GFP_RETRY_MAYFAIL)

void ktally_selection_init(struct ktally_selection *selection, const struct ktally_scope *scope,
			   u32 watcher)
{
	selection->scope = *scope;
	selection->scope.watching = true;
	selection->scope.watcher = watcher;
	get_pid(scope->root);
	xa_init_flags(&selection->columns, XA_FLAGS_ACCOUNT);
}

void ktally_selection_destroy(struct ktally_selection *selection)
{
	struct ktally_column *column;
	unsigned long id;

	xa_for_each(&selection->columns, id, column) {
		ktally_view_detach(&column->view);
		kfree(column);
		cond_resched();
	}
	xa_destroy(&selection->columns);
	kvfree(selection->active);
	kvfree(selection->plan.terms);
	kvfree(selection->values);
	for (int set = 0; set < KTALLY_NR_PATTERN_SETS; set++)
		ktally_patterns_free(selection->patterns[set]);
	ktally_quota_resize(selection->scope.uid, KTALLY_QUOTA_CAPTURE_KIB, &selection->kib, 0,
			    NULL);
	put_pid(selection->scope.root);
}

/* The timer reads no more columns than lines. */
static u32 terms_for(u32 capacity)
{
	return min_t(u32, capacity, KTALLY_TIMER_LINES);
}

/* Charge for @capacity columns and for the patterns, with @extra ones. */
static int charge(struct ktally_selection *selection, u32 capacity,
		  const struct ktally_patterns *extra, char *why)
{
	size_t size = capacity * (sizeof(struct ktally_column) + sizeof(struct ktally_value) +
				  2 * sizeof(void *)) + ktally_patterns_size(extra);

	size += terms_for(capacity) * sizeof(struct ktally_term);
	for (int set = 0; set < KTALLY_NR_PATTERN_SETS; set++)
		size += ktally_patterns_size(selection->patterns[set]);
	return ktally_quota_resize(selection->scope.uid, KTALLY_QUOTA_CAPTURE_KIB, &selection->kib,
				   DIV_ROUND_UP(size, SZ_1K), why);
}

/* Leave room for as many columns again. */
static int resize(struct ktally_selection *selection, char *why)
{
	u32 capacity = max(2 * selection->nr_columns, 16U);
	int err = charge(selection, capacity, NULL, why);
	struct ktally_column **active;
	struct ktally_value *values;
	struct ktally_term *terms;

	if (err)
		return err;
	active = kvcalloc(capacity, sizeof(void *), COLUMN_GFP);
	values = kvcalloc(capacity, sizeof(*values), COLUMN_GFP);
	terms = kvcalloc(terms_for(capacity), sizeof(*terms), COLUMN_GFP);
	if (active && values && terms) {
		for (u32 i = 0; i < selection->nr_active; i++)
			active[i] = selection->active[i];
		swap(selection->active, active);
		swap(selection->values, values);
		swap(selection->plan.terms, terms);
		selection->plan.generation = 0;
		selection->capacity = capacity;
	} else {
		charge(selection, selection->capacity, NULL, why);
		err = -ENOMEM;
	}
	kvfree(active);
	kvfree(values);
	kvfree(terms);
	return err;
}

static struct ktally_column *add_column(struct ktally_selection *selection,
					struct ktally_instance *instance, char *why)
{
	int err = selection->nr_columns == selection->capacity ? resize(selection, why) : 0;
	struct ktally_column *column;

	if (err)
		return ERR_PTR(err);
	column = kzalloc(sizeof(*column), COLUMN_GFP);
	if (!column || xa_insert(&selection->columns, instance->id, column, COLUMN_GFP)) {
		kfree(column);
		return ERR_PTR(-ENOMEM);
	}
	ktally_view_attach(&column->view, instance, &selection->scope);
	column->id = instance->id;
	column->reported = ktally_instance_is_reported(instance);
	INIT_LIST_HEAD(&column->unannounced);
	selection->nr_columns++;
	return column;
}

/* Do all that can fail in selecting @patterns. What is sampled stays as it is. */
int ktally_selection_prepare(struct ktally_selection *selection, enum ktally_pattern_set set,
			     const struct ktally_patterns *patterns, char *why)
{
	struct ktally_instance *instance;
	unsigned long id = 0;
	u32 matches = 0;
	int err = 0;

	while (!err && (instance = ktally_directory_next(&id, &selection->scope))) {
		if (!ktally_patterns_match(patterns, instance))
			continue;
		if (set == KTALLY_PER_JOB && ++matches > KTALLY_MAX_PER_JOB)
			return ktally_refuse(why, E2BIG, "a job can sample at most %u counters",
					     KTALLY_MAX_PER_JOB);
		if (!xa_load(&selection->columns, instance->id))
			err = PTR_ERR_OR_ZERO(add_column(selection, instance, why));
	}
	return err ?: charge(selection, selection->capacity, patterns, why);
}

static bool matches(const struct ktally_selection *selection,
		    const struct ktally_instance *instance)
{
	return ktally_patterns_match(selection->patterns[KTALLY_PERIODIC], instance) ||
	       ktally_patterns_match(selection->patterns[KTALLY_PER_JOB], instance);
}

static void append_active(struct ktally_selection *selection, struct ktally_column *column,
			  u32 *nr_per_job)
{
	selection->active[selection->nr_active++] = column;
	selection->plan.generation = 0;
	if (*nr_per_job < KTALLY_MAX_PER_JOB &&
	    ktally_patterns_match(selection->patterns[KTALLY_PER_JOB], column->view.instance))
		WRITE_ONCE(selection->per_job[(*nr_per_job)++], column);
}

static void activate(struct ktally_selection *selection, struct ktally_column *column,
		     u32 *nr_per_job)
{
	column->parted = false;
	WRITE_ONCE(column->last_report, 0);
	WRITE_ONCE(column->selected, true);
	ktally_view_want(&column->view, selection->period_ns);
	append_active(selection, column, nr_per_job);
}

static void deactivate(struct ktally_column *column)
{
	if (!column->selected)
		return;
	WRITE_ONCE(column->selected, false);
	ktally_view_want(&column->view, 0);
	/* A report may have followed the sample that gave its parting value. */
	if (column->parted && column->reported) {
		ktally_backend_await_report(column->view.instance);
		column->parting_value = ktally_view_read_locked(&column->view);
	}
}

static void publish_per_job(struct ktally_selection *selection, u32 nr_per_job)
{
	/* Pairs with the acquire in sample_for_job(): the entries come before their number. */
	smp_store_release(&selection->nr_per_job, nr_per_job);
}

/* Takes over @patterns. */
void ktally_selection_replace(struct ktally_selection *selection, enum ktally_pattern_set set,
			      struct ktally_patterns *patterns, u64 period_ns)
{
	struct ktally_column *column;
	u32 nr_per_job = 0;
	unsigned long id;

	ktally_patterns_free(selection->patterns[set]);
	selection->patterns[set] = patterns;
	WRITE_ONCE(selection->period_ns, period_ns);
	selection->nr_active = 0;
	selection->lines = 0;
	selection->plan.generation = 0;
	xa_for_each(&selection->columns, id, column) {
		if (!column->pruned && matches(selection, column->view.instance))
			activate(selection, column, &nr_per_job);
		else
			deactivate(column);
		cond_resched();
	}
	publish_per_job(selection, nr_per_job);
}

/* Select a new counter if it matches. Return its column, NULL if it does not, or an error. */
struct ktally_column *ktally_selection_offer(struct ktally_selection *selection,
					     struct ktally_instance *instance)
{
	u32 nr_per_job = selection->nr_per_job;
	struct ktally_column *column;
	char why[KTALLY_WHY_SIZE];

	if (!matches(selection, instance) ||
	    !ktally_scope_has_counter(&selection->scope, instance->definition->flags))
		return NULL;
	column = add_column(selection, instance, why);
	if (!IS_ERR(column)) {
		activate(selection, column, &nr_per_job);
		publish_per_job(selection, nr_per_job);
	}
	return column;
}

static bool owes_last_value(const struct ktally_column *column)
{
	return column->first_time && !column->finished && (column->selected || column->parted);
}

/* The caller frees the columns in @removed after a grace period. No definition is owed. */
void ktally_selection_remove_pruned(struct ktally_selection *selection, struct list_head *removed)
{
	struct ktally_column *column;
	char why[KTALLY_WHY_SIZE];
	u32 nr_per_job = 0;
	unsigned long id;

	selection->nr_active = 0;
	selection->lines = 0;
	selection->plan.generation = 0;
	xa_for_each(&selection->columns, id, column) {
		if (column->pruned && !owes_last_value(column)) {
			xa_erase(&selection->columns, id);
			selection->nr_columns--;
			list_add(&column->unannounced, removed);
		} else if (column->selected) {
			append_active(selection, column, &nr_per_job);
		}
		cond_resched();
	}
	publish_per_job(selection, nr_per_job);
	if (selection->nr_columns < selection->capacity / 4)
		resize(selection, why);
}

/* The capture is over, and wants nothing more of any backend. */
void ktally_selection_withdraw(struct ktally_selection *selection)
{
	for (u32 i = 0; i < selection->nr_active; i++)
		ktally_view_want(&selection->active[i]->view, 0);
}
