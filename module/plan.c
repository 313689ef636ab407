// SPDX-License-Identifier: GPL-2.0
/*
 * The timer's way to read a selection. Shares seldom come or go, so one tick walks
 * the lists and leaves a term for each column, and the next ticks touch only the
 * terms and the cells. A share that leaves in mid-tick does no harm: it has stopped
 * changing, and its memory outlasts the tick.
 */
#include "sampler.h"

static void make_term(struct ktally_term *term, const struct ktally_column *column, bool dense)
{
	*term = (struct ktally_term){ .settled.id = column->id };
	if (column->reported || !dense ||
	    !ktally_view_reduce(&column->view, &term->settled.value, &term->cells))
		*term = (struct ktally_term){ .column = column };
}

/* Return false if reading the selection would touch more than @max_lines cache lines. */
bool ktally_plan_update(struct ktally_selection *selection, u32 max_lines)
{
	u64 generation = ktally_views_generation();
	u32 lines = 0;
	bool dense;

	if (selection->lines > max_lines || selection->nr_active > max_lines)
		return false;
	if (likely(selection->planned == generation))
		return true;

	selection->planned = 0;
	dense = ktally_cpus_are_dense();
	for (u32 i = 0; i < selection->nr_active; i++) {
		lines += ktally_view_lines(&selection->active[i]->view);
		if (lines > max_lines)
			return false;
		make_term(&selection->terms[i], selection->active[i], dense);
	}
	selection->lines = lines;
	selection->planned = generation;
	return true;
}

static noinline struct ktally_value *read_column(const struct ktally_column *column, u64 now,
						 struct ktally_value *out)
{
	if (ktally_tick_skips(column, now))
		return out;
	*out = (struct ktally_value){
		.id = column->id,
		.flags = column->reported * KTALLY_VALUE_STALE,
		.value = ktally_view_read(&column->view),
	};
	return out + 1;
}

/* Return how many values that gave: @count, less those that a tick skips. */
u32 ktally_plan_read(const struct ktally_term *terms, u32 count, u64 now,
		     struct ktally_value *values)
{
	const struct ktally_term *term, *end = terms + count;
	struct ktally_value *out = values;

	for (term = terms; term != end; term++) {
		const struct ktally_cells *cells = &term->cells;
		struct ktally_value value = term->settled;

		if (likely(cells->first_row)) {
			value.value += ktally_cell_read(&cells->shared_row->atomic);
			value.value = ktally_cells_add_rows(cells, value.value);
		} else if (likely(cells->percpu)) {
			value.value += atomic64_read(cells->base);
			value.value = ktally_cells_add_percpu(cells, value.value, true);
		} else if (cells->base) {
			value.value += atomic64_read(cells->base);
		} else {
			out = read_column(term->column, now, out);
			continue;
		}
		*out++ = value;
	}
	return out - values;
}
