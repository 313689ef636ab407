// SPDX-License-Identifier: GPL-2.0
/* A process that has spans: who listens to it, and when its threads are drained. */
#include <linux/sizes.h>
#include <linux/slab.h>

#include "clock.h"
#include "tracer.h"
#include "watch.h"

#define DRAIN_INTERVAL (HZ / 50)

static LIST_HEAD(tracers);

static void send_objects(struct ktally_tracer *tracer, bool last)
{
	struct ktally_capture *capture;

	ktally_for_each_running(capture)
		if (ktally_capture_traces(capture, tracer))
			ktally_objects_send(tracer, capture, last);
}

/* A ring can take a while to drain, so others get the lock between any two. */
static void drain_in_worker(struct work_struct *work)
{
	struct ktally_tracer *tracer =
		container_of(to_delayed_work(work), struct ktally_tracer, drain_work);

	mutex_lock(&ktally_lock);
	/* This keeps the rate current while the threads are idle. */
	ktally_clock_now();
	send_objects(tracer, false);
	for (u32 left = tracer->nr_threads; left && tracer->nr_threads; left--) {
		ktally_threads_drain_next(tracer);
		mutex_unlock(&ktally_lock);
		cond_resched();
		mutex_lock(&ktally_lock);
	}
	if (tracer->listening)
		queue_delayed_work(ktally_wq, &tracer->drain_work, DRAIN_INTERVAL);
	mutex_unlock(&ktally_lock);
}

/* The doorbell. The thread that rings it waits for nothing. */
void ktally_tracer_drain_soon(struct ktally_tracer *tracer)
{
	mod_delayed_work(ktally_wq, &tracer->drain_work, 0);
}

static void drain_now(struct ktally_tracer *tracer)
{
	for (u32 left = tracer->nr_threads; left; left--) {
		ktally_threads_drain_next(tracer);
		cond_resched();
	}
}

static void update(struct ktally_tracer *tracer)
{
	struct ktally_trace_page *page = tracer->page->addr;
	struct ktally_capture *capture;

	tracer->listening = false;
	ktally_for_each_running(capture)
		tracer->listening |= ktally_capture_traces(capture, tracer);
	WRITE_ONCE(page->listening, tracer->listening);
	if (tracer->listening)
		queue_delayed_work(ktally_wq, &tracer->drain_work, DRAIN_INTERVAL);
}

/* A capture has started or stopped. */
void ktally_tracers_update(void)
{
	struct ktally_tracer *tracer;

	lockdep_assert_held(&ktally_lock);
	list_for_each_entry(tracer, &tracers, node)
		update(tracer);
}

/* What is in the rings by now belongs to earlier captures. Every object is new to this one. */
void ktally_tracers_before_start(struct ktally_capture *capture)
{
	struct ktally_tracer *tracer;

	ktally_clock_now();
	list_for_each_entry(tracer, &tracers, node) {
		tracer->unsent[capture->selection.scope.watcher] = 0;
		if (ktally_capture_traces(capture, tracer))
			drain_now(tracer);
	}
}

void ktally_tracers_before_stop(struct ktally_capture *capture)
{
	struct ktally_tracer *tracer;

	list_for_each_entry(tracer, &tracers, node)
		if (ktally_capture_traces(capture, tracer))
			drain_now(tracer);
	/* After all the events, which would otherwise overwrite a flight recorder's objects. */
	list_for_each_entry(tracer, &tracers, node)
		if (ktally_capture_traces(capture, tracer))
			ktally_objects_send(tracer, capture, true);
}

int ktally_tracer_charge(struct ktally_tracer *tracer, size_t objects_size, char *why)
{
	u32 kib = DIV_ROUND_UP(objects_size, SZ_1K);
	int err = ktally_quota_resize(tracer->provider->uid, KTALLY_QUOTA_OBJECT_KIB,
				      &tracer->kib, kib, why);

	if (!err)
		tracer->objects_size = objects_size;
	return err;
}

static void free_tracer(struct ktally_tracer *tracer)
{
	ktally_quota_resize(tracer->provider->uid, KTALLY_QUOTA_OBJECT_KIB, &tracer->kib, 0, NULL);
	ktally_pages_free(tracer->page);
	kfree(tracer);
}

struct ktally_tracer *ktally_tracer_create(struct ktally_provider *provider,
					   const struct ktally_scope *opener, bool cycles)
{
	struct ktally_tracer *tracer = kzalloc(sizeof(*tracer), GFP_KERNEL_ACCOUNT);
	unsigned long after_slabs = KTALLY_MAX_SLABS * (ktally_provider_slab_size() >> PAGE_SHIFT);

	if (!tracer)
		return ERR_PTR(-ENOMEM);
	tracer->provider = provider;
	tracer->page = ktally_pages_alloc(after_slabs, 1, 0);
	if (!tracer->page) {
		kfree(tracer);
		return ERR_PTR(-ENOMEM);
	}
	tracer->cycles = cycles && ktally_clock_has_cycles();
	tracer->time_offset = opener->time_offset;
	tracer->created = ktime_get_ns();
	INIT_DELAYED_WORK(&tracer->drain_work, drain_in_worker);
	INIT_LIST_HEAD(&tracer->threads);
	xa_init_flags(&tracer->objects, XA_FLAGS_ACCOUNT);
	list_add_tail(&tracer->node, &tracers);
	update(tracer);
	return tracer;
}

void ktally_tracer_destroy(struct ktally_tracer *tracer)
{
	send_objects(tracer, true);
	list_del(&tracer->node);
	tracer->listening = false;
	ktally_objects_free(tracer);

	/* The worker may be waiting for the lock. */
	mutex_unlock(&ktally_lock);
	cancel_delayed_work_sync(&tracer->drain_work);
	mutex_lock(&ktally_lock);
	free_tracer(tracer);
}

void ktally_tracer_describe(const struct ktally_tracer *tracer, struct ktally_trace *trace)
{
	trace->page_offset = tracer->page->pgoff << PAGE_SHIFT;
	trace->page_size = PAGE_SIZE;
	trace->ring_map_size = KTALLY_THREAD_RING_SIZE;
	trace->events_offset = PAGE_SIZE;
	trace->nr_events = KTALLY_THREAD_EVENTS;
	trace->cycles = tracer->cycles;
}
