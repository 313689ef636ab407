// SPDX-License-Identifier: GPL-2.0
/* A backend's readings: into its shares, and on to the captures with their own times. */
#include <linux/export.h>

#include "backend.h"
#include "watch.h"

/* What one hold of the locks takes in. */
#define BATCH		32
/* A polled value goes stale when it is this much more than two periods old. */
#define GRACE_NS	(20 * NSEC_PER_MSEC)

void ktally_backend_set_active(struct ktally_binding *binding, bool active)
{
	if (binding->active == active)
		return;
	raw_spin_lock_irq(&binding->backend->values_lock);
	WRITE_ONCE(binding->active, active);
	binding->watched = false;
	if (ktally_instance_is_polled(binding->instance))
		atomic64_set(&binding->instance->fresh_until, 0);
	raw_spin_unlock_irq(&binding->backend->values_lock);
}

/* Wait for a report that is on its way to the captures. Return the last one's time, or 0. */
u64 ktally_backend_await_report(struct ktally_instance *instance)
{
	struct ktally_binding *binding =
		list_first_entry_or_null(&instance->bindings, struct ktally_binding, node);
	u64 time;

	lockdep_assert_held(&ktally_lock);
	if (!binding)
		return 0;
	raw_spin_lock_irq(&binding->backend->values_lock);
	time = binding->time;
	raw_spin_unlock_irq(&binding->backend->values_lock);
	return time;
}

/* Every total has become zero, and so is known again. */
void ktally_backends_reset(void)
{
	struct ktally_backend *backend;

	lockdep_assert_held(&ktally_lock);
	list_for_each_entry(backend, &ktally_backends, node) {
		raw_spin_lock_irq(&backend->values_lock);
		for (u32 i = 0; i < backend->nr_bindings; i++)
			backend->bindings[i].unread_ns = 0;
		raw_spin_unlock_irq(&backend->values_lock);
	}
}

static void take_reading(struct ktally_binding *binding, u64 raw, u64 time, u64 fresh_until)
{
	struct ktally_instance *instance = binding->instance;
	struct ktally_share *share = binding->share;
	u64 gain = (raw - binding->raw) & binding->mask;

	if (ktally_instance_is_gauge(instance))
		ktally_share_set(share, raw);
	else if (!ktally_instance_is_polled(instance) || binding->watched)
		atomic64_add(gain, &share->kernel.base);
	/* A backend that has come back reads the counts that it left behind, too. */
	else if (binding->time || !instance->was_read)
		atomic64_add(gain, &share->unseen);

	instance->was_read = true;
	binding->watched = binding->active;
	binding->raw = raw;
	binding->time = time;
	if (ktally_instance_is_polled(instance) && binding->active)
		atomic64_set(&instance->fresh_until, fresh_until);
}

/* The capture's column for a reading that it wants, or NULL. The backend's period is @period. */
static struct ktally_column *column_for(struct ktally_capture *capture,
					const struct ktally_binding *binding, u64 period)
{
	u64 wanted = READ_ONCE(capture->selection.period_ns), last;
	struct ktally_column *column = xa_load(&capture->selection.columns, binding->instance->id);

	if (!column || !column->announced || !READ_ONCE(column->selected))
		return NULL;
	/* It may be polled for a faster reader. */
	last = READ_ONCE(column->last_report);
	if (last && wanted > period && binding->time < last + wanted - period / 2)
		return NULL;
	return column;
}

static void deliver(struct ktally_capture *capture, struct ktally_binding *const *bindings,
		    u32 count, u64 time, u64 period)
{
	struct ktally_stream *stream = &capture->stream;
	struct ktally_record_sample *record = NULL;
	bool of_driver = ktally_is_driver(bindings[0]->backend->provider->uid);
	u32 used = 0;

	raw_spin_lock(&stream->lock);
	for (u32 i = 0; i < count; i++) {
		struct ktally_column *column = column_for(capture, bindings[i], period);

		if (!column)
			continue;
		if (!record && (of_driver || !ktally_stream_is_crowded(stream)))
			record = ktally_stream_reserve(stream, struct_size(record, values, count),
						       time);
		if (!record) {
			stream->loss.lost_reports += stream->open;
			break;
		}
		record->values[used++] = (struct ktally_value){
			.id = column->id, .value = ktally_view_read(&column->view)
		};
		if (ktally_instance_is_polled(bindings[i]->instance))
			WRITE_ONCE(column->last_report, time);
	}
	if (record) {
		record->head = (struct ktally_record){
			.size = struct_size(record, values, used),
			.type = KTALLY_RECORD_SAMPLE,
			.flags = KTALLY_SAMPLE_REPORTED,
			.time = time,
		};
		ktally_stream_commit(stream, &record->head);
	}
	raw_spin_unlock(&stream->lock);
}

static void push_batch(struct ktally_backend *backend, u64 time, const struct ktally_value *values,
		       u32 count)
{
	u64 period = atomic64_read(&backend->period_ns), now = ktime_get_ns();
	struct ktally_binding *bindings[BATCH];
	struct ktally_capture *capture;
	unsigned long flags;

	for (u32 i = 0; i < count; i++)
		bindings[i] = ktally_backend_find(backend, values[i].id);
	rcu_read_lock();
	raw_spin_lock_irqsave(&backend->values_lock, flags);
	for (u32 i = 0; i < count; i++)
		take_reading(bindings[i], values[i].value, time, now + 2 * period + GRACE_NS);
	ktally_for_each_running(capture)
		if (ktally_capture_watches(capture, backend->provider))
			deliver(capture, bindings, count, time, period);
	raw_spin_unlock_irqrestore(&backend->values_lock, flags);
	rcu_read_unlock();
}

int ktally_backend_push(struct ktally_backend *backend, u64 time_ns,
			const struct ktally_value *values, u32 count)
{
	u64 now = ktime_get_ns();

	if (IS_ERR_OR_NULL(backend))
		return -ENODEV;
	for (u32 i = 0; i < count; i++) {
		const struct ktally_binding *binding = ktally_backend_find(backend, values[i].id);

		if (!binding || !ktally_instance_is_reported(binding->instance) || values[i].flags)
			return -EINVAL;
	}
	time_ns = min_not_zero(time_ns, now);
	for (u32 done = 0; done < count; done += BATCH)
		push_batch(backend, time_ns, values + done, min_t(u32, count - done, BATCH));
	return 0;
}
EXPORT_SYMBOL_GPL(ktally_backend_push);
