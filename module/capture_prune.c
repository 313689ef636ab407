// SPDX-License-Identifier: GPL-2.0
/* Taking pruned counters out of a live capture. Each gives its last value first. */
#include <linux/sched/mm.h>
#include <linux/slab.h>

#include "capture.h"
#include "pace.h"
#include "sampler.h"

/* One run of the work serves all the counters of one prune. */
#define DELAY		(HZ / 50)
/* While there is no room for the last values. */
#define RETRY_DELAY	HZ

/* A definition that a driver has displaced is no longer listed, but its providers go on. */
static bool can_change(const struct ktally_instance *instance)
{
	return instance->nr_shares || !list_empty(&instance->bindings);
}

void ktally_capture_prune(struct ktally_capture *capture, struct ktally_definition *definition)
{
	lockdep_assert_held(&ktally_lock);
	for (u32 core = 0; core < definition->info.cores; core++) {
		const struct ktally_instance *instance = &definition->instances[core];
		struct ktally_column *column = xa_load(&capture->selection.columns, instance->id);

		if (!column || can_change(instance))
			continue;
		column->pruned = true;
		queue_delayed_work(ktally_wq, &capture->prune_work, DELAY);
	}
}

/* Leave the last values of the pruned columns in the selection's values, and return how many. */
static u32 read_last_values(struct ktally_selection *selection, u64 now)
{
	u32 count = 0;

	ktally_sample_everything(selection, now);
	for (u32 i = 0; i < selection->nr_values; i++) {
		const struct ktally_column *column =
			xa_load(&selection->columns, selection->values[i].id);

		if (column->pruned)
			selection->values[count++] = selection->values[i];
	}
	return count;
}

/* Write one record of @values. Return how many it took, which is 0 if there is no room. */
static u32 write_last_values(struct ktally_capture *capture, const struct ktally_value *values,
			     u32 count, u64 now)
{
	struct xarray *columns = &capture->selection.columns;

	count = min_t(u32, count, KTALLY_VALUES_PER_RECORD);
	for (u32 i = 0; ktally_stream_is_flight(&capture->stream) && i < count; i++)
		if (!ktally_flight_keep_pruned(capture, xa_load(columns, values[i].id), values[i],
					       now))
			count = i;
	return count && ktally_stream_last_values(&capture->stream, columns, values, count, now) ?
	       count : 0;
}

/* Return whether every pruned column has given its last value. */
static bool write_all_last_values(struct ktally_capture *capture)
{
	const struct ktally_value *values = capture->selection.values;
	u64 now = ktime_get_ns();
	u32 left, written;

	for (left = read_last_values(&capture->selection, now); left; left -= written) {
		written = write_last_values(capture, values, left, now);
		if (!written)
			return false;
		values += written;
		cond_resched();
	}
	return true;
}

/* Move the columns that the capture is done with to @removed. Return false if some must wait. */
static bool remove_columns(struct ktally_capture *capture, struct list_head *removed)
{
	bool all = false;

	ktally_ticker_hold(&capture->ticker);
	ktally_stream_flush(&capture->stream);
	if (!capture->stream.owes) {
		all = capture->state != KTALLY_STATE_RUNNING || write_all_last_values(capture);
		ktally_selection_remove_pruned(&capture->selection, removed);
	}
	ktally_ticker_release(&capture->ticker);
	return all;
}

void ktally_capture_prune_in_worker(struct work_struct *work)
{
	struct ktally_capture *capture =
		container_of(to_delayed_work(work), struct ktally_capture, prune_work);
	struct ktally_column *column, *next;
	struct mem_cgroup *old_memcg;
	struct ktally_pace pace;
	LIST_HEAD(removed);

	mutex_lock(&ktally_lock);
	old_memcg = set_active_memcg(capture->memcg);
	if (capture->state != KTALLY_STATE_STOPPED && !remove_columns(capture, &removed))
		queue_delayed_work(ktally_wq, &capture->prune_work, RETRY_DELAY);
	set_active_memcg(old_memcg);
	mutex_unlock(&ktally_lock);
	if (list_empty(&removed))
		return;

	/* Jobs and reports find columns under RCU. */
	synchronize_rcu();
	mutex_lock(&ktally_lock);
	ktally_pace_begin(&pace, KTALLY_CALLER);
	list_for_each_entry_safe(column, next, &removed, unannounced) {
		ktally_view_detach(&column->view);
		kfree(column);
		ktally_pace(&pace);
	}
	mutex_unlock(&ktally_lock);
}
