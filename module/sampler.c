// SPDX-License-Identifier: GPL-2.0
/* Reading a capture's selection as its holder. The timer has a plan instead. */
#include "backend.h"
#include "sampler.h"

static struct ktally_value read_column(const struct ktally_column *column, u64 now)
{
	u32 flags = ktally_instance_flags(column->view.instance, now);
	struct ktally_value value = ktally_view_value_locked(&column->view);

	value.flags |= flags;
	return value;
}

static void read_active(struct ktally_selection *selection, u64 now, bool all)
{
	u64 lines = 0;

	selection->nr_values = 0;
	for (u32 i = 0; i < selection->nr_active; i++) {
		const struct ktally_column *column = selection->active[i];

		if (!all && ktally_tick_skips(column, now))
			continue;
		lines += ktally_view_lines(&column->view);
		selection->values[selection->nr_values++] = read_column(column, now);
		cond_resched();
	}
	selection->lines = min_t(u64, lines, U32_MAX);
}

void ktally_sample(struct ktally_selection *selection, u64 now)
{
	read_active(selection, now, false);
}

/* Every active column, in order, and then what deselected ones still owe. */
void ktally_sample_everything(struct ktally_selection *selection, u64 now)
{
	struct ktally_column *column;
	unsigned long id;

	read_active(selection, now, true);
	xa_for_each(&selection->columns, id, column)
		if (column->parted)
			selection->values[selection->nr_values++] = (struct ktally_value){
				id, column->parting_flags, column->parting_value
			};
}

/* After ktally_sample_everything(): if a column goes now, the last sample repeats this value. */
void ktally_sample_keep_for_parting(struct ktally_selection *selection)
{
	for (u32 i = 0; i < selection->nr_active; i++) {
		selection->active[i]->parted = true;
		selection->active[i]->parting_flags =
			selection->values[i].flags & KTALLY_VALUE_ABSENT;
		selection->active[i]->parting_value = selection->values[i].value;
	}
}

/* Take the base of a column's deltas. A polled value is as old as its reading. */
void ktally_sample_first(struct ktally_column *column, u64 now)
{
	struct ktally_instance *instance = column->view.instance;
	u64 read_at = 0;

	if (ktally_instance_is_polled(instance))
		read_at = ktally_backend_await_report(instance);
	ktally_view_catch_up(&column->view);
	column->first = read_column(column, now);
	column->first_time = read_at && !column->first.flags ? read_at : now;
}

/* The first sample of a capture is those bases. */
void ktally_sample_first_values(struct ktally_selection *selection)
{
	selection->nr_values = 0;
	for (u32 i = 0; i < selection->nr_active; i++) {
		const struct ktally_column *column = selection->active[i];

		if (column->first.flags || !ktally_instance_is_polled(column->view.instance))
			selection->values[selection->nr_values++] = column->first;
	}
}
