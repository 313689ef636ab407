// SPDX-License-Identifier: GPL-2.0
/* A process that has spans: who listens to it, and when its threads are drained. */
#include <linux/sizes.h>
#include <linux/slab.h>

#include "clock.h"
#include "tracer.h"
#include "watch.h"

static DEFINE_XARRAY_ALLOC1(tracers);	/* oldest first */
static u32 nr_tracers;

static void set_listening(struct ktally_tracer *tracer, bool listening)
{
	struct ktally_trace_page *page = tracer->page->addr;

	if (tracer->listening == listening)
		return;
	tracer->listening = listening;
	WRITE_ONCE(page->listening, listening);
	ktally_drainer_listen(tracer->drainer, listening);
}

static bool has_listener(const struct ktally_tracer *tracer)
{
	struct ktally_capture *capture;

	ktally_for_each_running(capture)
		if (ktally_capture_traces(capture, tracer))
			return true;
	return false;
}

/* A capture has started or stopped. */
void ktally_tracers_update(void)
{
	struct ktally_tracer *tracer;
	unsigned long id;

	lockdep_assert_held(&ktally_lock);
	xa_for_each(&tracers, id, tracer)
		set_listening(tracer, has_listener(tracer));
}

void ktally_tracer_doorbell(struct ktally_tracer *tracer, u32 flags)
{
	if (flags & KTALLY_DOORBELL_NO_RING)
		atomic_long_inc(&tracer->spans_without_ring);
	else if (!(flags & KTALLY_DOORBELL_URGENT) || !ktally_threads_try_drain_own(tracer))
		ktally_drainer_wake(tracer->drainer);
}

static void pass_on_spans_without_ring(struct ktally_tracer *tracer)
{
	unsigned long count = atomic_long_xchg(&tracer->spans_without_ring, 0);
	struct ktally_capture *capture;

	ktally_for_each_running(capture)
		if (count && ktally_capture_traces(capture, tracer))
			ktally_stream_lose(&capture->stream, &capture->stream.loss.lost_spans,
					   &capture->stream.causes.spans_without_ring, count);
}

static void send_objects(struct ktally_tracer *tracer, struct ktally_pace *pace)
{
	u32 id = tracer->id, until = tracer->next_object;
	u64 since = ktime_get_ns();
	bool more;

	do {
		more = ktally_objects_send_some(tracer, until, since);
		ktally_pace(pace);
	} while (more && xa_load(&tracers, id));
}

/* Newcomers cannot keep this going. */
static void send_all_objects(ktally_tracer_filter filter, const void *context,
			     struct ktally_pace *pace)
{
	struct ktally_tracer *tracer;
	u32 left = nr_tracers;
	unsigned long id;

	xa_for_each(&tracers, id, tracer) {
		if (!left--)
			break;
		if (!filter(tracer, context))
			continue;
		pass_on_spans_without_ring(tracer);
		send_objects(tracer, pace);
	}
}

/* Pass on what these tracers have by now. */
void ktally_tracers_drain(ktally_tracer_filter filter, const void *context,
			  struct ktally_pace *pace)
{
	send_all_objects(filter, context, pace);
	ktally_threads_drain(filter, context, pace);
}

static bool is_heard_by(const struct ktally_tracer *tracer, const void *capture)
{
	return tracer->listening && (!capture || ktally_capture_traces(capture, tracer));
}

/* Before stopping @capture, or all of them if it is NULL. */
void ktally_tracers_flush(struct ktally_capture *capture)
{
	struct ktally_capture *running;
	struct ktally_pace pace;

	ktally_for_each_running(running)
		running->stopping |= !capture || running == capture;
	ktally_pace_begin(&pace, KTALLY_CALLER);
	ktally_tracers_drain(is_heard_by, capture, &pace);
	/* A flight recorder wants a process's names only once it has that process's events. */
	send_all_objects(is_heard_by, capture, &pace);
}

/* Every object is new to this capture, and no event so far is for it. */
void ktally_tracers_before_start(struct ktally_capture *capture)
{
	struct ktally_tracer *tracer;
	unsigned long id;

	ktally_clock_read();
	xa_for_each(&tracers, id, tracer) {
		pass_on_spans_without_ring(tracer);
		*ktally_tracer_state_in(tracer, capture) = (struct ktally_tracer_state){};
	}
	ktally_threads_before_start(capture);
}

void ktally_tracers_before_stop(struct ktally_capture *capture)
{
	struct ktally_tracer *tracer;
	unsigned long id;

	capture->stopping = true;
	xa_for_each(&tracers, id, tracer)
		ktally_objects_send_last(tracer, capture);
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
	ktally_drainer_put(tracer->drainer);
	ktally_pages_free(tracer->page);
	kfree(tracer);
}

struct ktally_tracer *ktally_tracer_create(struct ktally_provider *provider,
					   const struct ktally_scope *opener, bool cycles)
{
	struct ktally_tracer *tracer = kzalloc(sizeof(*tracer), GFP_KERNEL_ACCOUNT);
	unsigned long after_slabs = KTALLY_MAX_SLABS * (ktally_provider_slab_size() >> PAGE_SHIFT);
	static u32 next_id;

	if (!tracer)
		return ERR_PTR(-ENOMEM);
	tracer->provider = provider;
	tracer->page = ktally_pages_alloc(after_slabs, 1, 0);
	tracer->drainer = ktally_drainer_get(provider->uid);
	if (!tracer->page || !tracer->drainer ||
	    xa_alloc_cyclic(&tracers, &tracer->id, tracer, xa_limit_32b, &next_id,
			    GFP_KERNEL) < 0) {
		free_tracer(tracer);
		return ERR_PTR(-ENOMEM);
	}
	nr_tracers++;
	tracer->cycles = cycles && ktally_clock_has_cycles();
	tracer->time_offset = opener->time_offset;
	tracer->created = ktime_get_ns();
	xa_init_flags(&tracer->objects, XA_FLAGS_ACCOUNT);
	set_listening(tracer, has_listener(tracer));
	return tracer;
}

void ktally_tracer_destroy(struct ktally_tracer *tracer)
{
	struct ktally_pace pace;

	tracer->leaving = true;
	ktally_pace_begin(&pace, KTALLY_CALLER);
	pass_on_spans_without_ring(tracer);
	ktally_objects_send_parting(tracer, tracer->next_object, &pace);
	xa_erase(&tracers, tracer->id);
	nr_tracers--;
	set_listening(tracer, false);

	mutex_unlock(&ktally_lock);
	ktally_objects_free(tracer);
	mutex_lock(&ktally_lock);
	free_tracer(tracer);
}

void ktally_tracers_exit(void)
{
	xa_destroy(&tracers);
	ktally_threads_exit();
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
