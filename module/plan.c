// SPDX-License-Identifier: GPL-2.0
/*
 * The timer's way to read a selection. Shares seldom come or go, so one tick walks
 * the lists and leaves a term for each value, and the next ticks touch only the
 * terms and the cells. A share that leaves in mid-tick does no harm: it has stopped
 * changing, and its memory outlasts the tick.
 */
#include "sampler.h"

static void make_term(struct ktally_term *term, const struct ktally_column *column, bool dense)
{
	/* A new backend can report between the plan and the tick, which must not then show less. */
	if (column->reported || !dense ||
	    !ktally_view_reduce(&column->view, &term->settled, &term->cells))
		*term = (struct ktally_term){
			.settled.flags = column->reported * KTALLY_VALUE_STALE,
			.view = &column->view,
		};
}

static bool make_plan(struct ktally_selection *selection, u64 now, u32 max_lines)
{
	struct ktally_plan *plan = &selection->plan;
	bool dense = ktally_cpus_are_dense();
	u32 lines = 0;

	*plan = (struct ktally_plan){ .terms = plan->terms };
	for (u32 i = 0; i < selection->nr_active; i++) {
		struct ktally_column *column = selection->active[i];

		if (column->reported) {
			if (!plan->end_reported)
				plan->first_reported = i;
			plan->end_reported = i + 1;
		}
		column->skipped = ktally_tick_skips(column, now);
		if (column->skipped)
			continue;
		lines += ktally_view_lines(&column->view);
		if (lines > max_lines)
			return false;
		make_term(&plan->terms[plan->nr_terms++], column, dense);
	}
	selection->lines = lines;
	return true;
}

static bool skips_the_same(const struct ktally_selection *selection, u64 now)
{
	for (u32 i = selection->plan.first_reported; i < selection->plan.end_reported; i++)
		if (selection->active[i]->skipped != ktally_tick_skips(selection->active[i], now))
			return false;
	return true;
}

/* Return false if reading the selection would touch more than @max_lines cache lines. */
bool ktally_plan_update(struct ktally_selection *selection, u64 now, u32 max_lines)
{
	u64 generation = ktally_views_generation();

	if (selection->lines > max_lines || selection->nr_active > max_lines)
		return false;
	if (likely(selection->plan.generation == generation && skips_the_same(selection, now)))
		return true;
	if (!make_plan(selection, now, max_lines))
		return false;
	selection->plan.generation = generation;
	return true;
}

void ktally_terms_read(const struct ktally_term *terms, u32 count, struct ktally_value *values)
{
	for (const struct ktally_term *term = terms; term != terms + count; term++, values++) {
		const struct ktally_cells *cells = &term->cells;
		s64 sum = term->settled.value;

		/* The id and the flags in one word, which the compiler would split. */
		memcpy(values, &term->settled, offsetof(struct ktally_value, value));
		if (likely(cells->first_row)) {
			sum += ktally_cell_read(&cells->shared_row->atomic);
			sum = ktally_cells_add_rows(cells, sum);
		} else if (likely(cells->percpu)) {
			sum += atomic64_read(cells->base);
			sum = ktally_cells_add_percpu(cells, sum, true);
		} else if (!cells->base) {
			*values = ktally_view_value(term->view);
			values->flags |= term->settled.flags;
			continue;
		} else if (ktally_cells_are_set(cells)) {
			sum += atomic64_read(cells->base);
			values->flags = 0;
		}
		values->value = sum;
	}
}
