/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KTALLY_TRACER_H
#define KTALLY_TRACER_H

#include <linux/fs.h>

#include "capture.h"

#define KTALLY_THREAD_EVENTS	16384
#define KTALLY_THREAD_RING_SIZE	(PAGE_SIZE + KTALLY_THREAD_EVENTS * sizeof(struct ktally_event))

/* A provider's spans and timeline. It goes with the provider, after its threads. */
struct ktally_tracer {
	struct ktally_provider *provider;
	struct ktally_pages *page;	/* a struct ktally_trace_page */
	bool cycles;
	s64 time_offset;
	u64 created;
	struct delayed_work drain_work;

	/* Under ktally_lock. */
	struct list_head node;
	bool listening;
	struct list_head threads;
	u32 nr_threads;
	struct xarray objects;		/* in the order of their declaration */
	u32 next_object;
	size_t objects_size;
	u32 kib;			/* charged for the objects */
	u32 unsent[KTALLY_MAX_CAPTURES];	/* the first object that each capture lacks */
};

static inline bool ktally_capture_traces(const struct ktally_capture *capture,
					 const struct ktally_tracer *tracer)
{
	return ktally_stream_has(&capture->stream, KTALLY_CAPTURE_SPANS) &&
	       ktally_capture_watches(capture, tracer->provider);
}

/* tracer.c. All but the first need ktally_lock, and destroying drops it for a moment. */
void ktally_tracer_drain_soon(struct ktally_tracer *tracer);
struct ktally_tracer *ktally_tracer_create(struct ktally_provider *provider,
					   const struct ktally_scope *opener, bool cycles);
void ktally_tracer_destroy(struct ktally_tracer *tracer);
void ktally_tracer_describe(const struct ktally_tracer *tracer, struct ktally_trace *trace);
int ktally_tracer_charge(struct ktally_tracer *tracer, size_t objects_size, char *why);
void ktally_tracers_update(void);
void ktally_tracers_before_start(struct ktally_capture *capture);
void ktally_tracers_before_stop(struct ktally_capture *capture);

/* objects.c. The first takes ktally_lock. */
int ktally_objects_declare(struct ktally_tracer *tracer, const void __user *record, u64 owner,
			   char *why);
void ktally_objects_forget(struct ktally_tracer *tracer, u64 owner);
bool ktally_objects_send(struct ktally_tracer *tracer, struct ktally_capture *capture, bool last);
void ktally_objects_free(struct ktally_tracer *tracer);

/* thread.c. The first two take ktally_lock. */
bool ktally_threads_try_drain_own(struct ktally_tracer *tracer);
int ktally_thread_create(struct ktally_tracer *tracer, struct file *session,
			 const struct ktally_scope *opener, const struct ktally_new_thread *wanted,
			 char *why);
void ktally_threads_drain_next(struct ktally_tracer *tracer);

#endif
