/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KTALLY_TRACER_H
#define KTALLY_TRACER_H

#include <linux/fs.h>

#include "capture.h"
#include "pace.h"

#define KTALLY_THREAD_EVENTS	16384
#define KTALLY_THREAD_RING_SIZE	(PAGE_SIZE + KTALLY_THREAD_EVENTS * sizeof(struct ktally_event))

/* What one capture has of a tracer. */
struct ktally_tracer_state {
	u64 events_end;			/* in the capture's ring, of its last events; or 0 */
	u32 unsent;			/* the first object that the capture lacks */
} __packed __aligned(4);

/* A provider's spans and timeline. It goes with the provider, after its threads. */
struct ktally_tracer {
	struct ktally_provider *provider;
	struct ktally_pages *page;	/* a struct ktally_trace_page */
	bool cycles;
	s64 time_offset;
	u64 created;
	struct ktally_drainer *drainer;
	atomic_long_t spans_without_ring;	/* that the captures have yet to count */

	/* Under ktally_lock. */
	u32 id;
	bool listening;
	bool leaving;
	struct xarray objects;		/* in the order of their declaration */
	u32 next_object;
	size_t objects_size;
	u32 kib;			/* charged for the objects */
	struct ktally_tracer_state states[KTALLY_MAX_CAPTURES];
};

#define ktally_tracer_state_in(tracer, capture) \
	(&(tracer)->states[(capture)->selection.scope.watcher])

static inline bool ktally_capture_traces(const struct ktally_capture *capture,
					 const struct ktally_tracer *tracer)
{
	return ktally_stream_has(&capture->stream, KTALLY_CAPTURE_SPANS) &&
	       ktally_capture_watches(capture, tracer->provider);
}

typedef bool (*ktally_tracer_filter)(const struct ktally_tracer *tracer, const void *context);

/* These need ktally_lock unless they say otherwise. Whatever has a pace lets go of it at times. */

/* tracer.c. Destroying and flushing have a pace, and the doorbell needs no lock. */
struct ktally_tracer *ktally_tracer_create(struct ktally_provider *provider,
					   const struct ktally_scope *opener, bool cycles);
void ktally_tracer_destroy(struct ktally_tracer *tracer);
void ktally_tracer_doorbell(struct ktally_tracer *tracer, u32 flags);
void ktally_tracer_describe(const struct ktally_tracer *tracer, struct ktally_trace *trace);
int ktally_tracer_charge(struct ktally_tracer *tracer, size_t objects_size, char *why);
void ktally_tracers_update(void);
void ktally_tracers_drain(ktally_tracer_filter filter, const void *context,
			  struct ktally_pace *pace);
void ktally_tracers_flush(struct ktally_capture *capture);
void ktally_tracers_before_start(struct ktally_capture *capture);
void ktally_tracers_before_stop(struct ktally_capture *capture);
void ktally_tracers_exit(void);

/* drainer.c. Waking needs no lock. */
struct ktally_drainer *ktally_drainer_get(kuid_t uid);
void ktally_drainer_put(struct ktally_drainer *drainer);
void ktally_drainer_listen(struct ktally_drainer *drainer, bool listening);
void ktally_drainer_wake(struct ktally_drainer *drainer);

/* objects.c. Declaring takes the lock, the next two have a pace, and freeing needs no lock. */
int ktally_objects_declare(struct ktally_tracer *tracer, const void __user *record, u64 owner,
			   char *why);
void ktally_objects_forget(struct ktally_tracer *tracer, u64 owner);
void ktally_objects_send_parting(struct ktally_tracer *tracer, u32 until, struct ktally_pace *pace);
bool ktally_objects_send_some(struct ktally_tracer *tracer, u32 until, u64 since);
bool ktally_objects_are_known(const struct ktally_tracer *tracer,
			      const struct ktally_capture *capture, u32 until);
void ktally_objects_send_last(struct ktally_tracer *tracer, struct ktally_capture *capture);
void ktally_objects_free(struct ktally_tracer *tracer);

/* thread.c and thread_file.c. The first two take the lock. */
bool ktally_threads_try_drain_own(struct ktally_tracer *tracer);
int ktally_thread_create(struct ktally_tracer *tracer, struct file *session,
			 const struct ktally_scope *opener, const struct ktally_new_thread *wanted,
			 char *why);
void ktally_threads_drain(ktally_tracer_filter filter, const void *context,
			  struct ktally_pace *pace);
void ktally_threads_before_start(const struct ktally_capture *capture);
void ktally_threads_exit(void);

#endif
