// SPDX-License-Identifier: MIT
/* Writing spans into this thread's ring. */
#include <errno.h>

#include "recorder.h"

/* The low bits of a span say that its end has more to do. */
#define INSTRUMENTED	1
#define DROPPED		2	/* the other bits are then the thread's @dropped_at from before */

bool ktally_is_listening(void)
{
	return ktally_is_heard();
}

/* In a shared library, finding it is a call, which the compiler would repeat for each use. */
static inline struct ktally_span *this_thread(void)
{
	struct ktally_span *thread = &ktally_this_thread;

	__asm__("" : "+r" (thread));
	return thread;
}

static uint32_t load_tail(const struct ktally_span *thread)
{
	/* Pairs with the module's release: it is done with the events below its tail. */
	return __atomic_load_n(&thread->shared->tail, __ATOMIC_ACQUIRE);
}

/* From half full, once for each eighth of a ring that is written or lost. Return the tail. */
static uint32_t ring_if_due(struct ktally_span *thread)
{
	uint32_t size = thread->mask + 1, tail = load_tail(thread), waiting = thread->head - tail;
	uint32_t progress = thread->head + thread->depth + thread->shared->lost;

	if (waiting + thread->depth < size / 2 || progress - thread->rang_at < size / 8)
		return tail;
	thread->rang_at = progress;
	ktally_tracer_ring_doorbell(waiting >= size / 4 * 3 ? KTALLY_DOORBELL_URGENT : 0);
	return load_tail(thread);
}

/* Also sets how far the fast path may go: to half full, and from there an eighth at a time. */
static bool has_room(struct ktally_span *thread, uint32_t count)
{
	uint32_t size = thread->mask + 1, instruments = ktally_instruments_slots(thread);
	uint32_t tail = ring_if_due(thread), used = thread->head - tail + thread->depth;
	uint32_t next = used < size / 2 ? size / 2 : used + size / 8;

	/* One more for a tag. */
	if (used > size || count + 1 + instruments > size - used) {
		ktally_slow_down(thread);
		return false;
	}
	thread->limit = tail + (next < size - 1 ? next : size - 1);
	if (instruments)
		ktally_slow_down(thread);
	return true;
}

static struct ktally_span *enter(uint32_t count, bool counts_as_lost)
{
	struct ktally_span *thread = this_thread();
	int saved_errno = errno;
	bool room = false;

	if (thread->disabled || thread->busy || !ktally_is_heard())
		return NULL;
	thread->busy = true;
	if (ktally_tracer_attach(thread)) {
		room = has_room(thread, count);
		if (!room && counts_as_lost)
			__atomic_store_n(&thread->shared->lost, thread->shared->lost + 1,
					 __ATOMIC_RELAXED);
	} else if (counts_as_lost && ktally_is_heard()) {
		thread->lost_ringless++;
	}
	errno = saved_errno;
	if (!room) {
		ktally_leave(thread);
		return NULL;
	}
	if (thread->tag != thread->written_tag)
		ktally_put(thread, KTALLY_EVENT_TAG, 0, thread->tag);
	thread->written_tag = thread->tag;
	return thread;
}

struct ktally_span *ktally_enter(uint32_t count)
{
	return enter(count, false);
}

void ktally_leave(struct ktally_span *thread)
{
	thread->busy = false;
}

/* Declaring a name can find the descriptor closed, and only the new connection has the name. */
static uint32_t name_for(struct ktally_span *thread, const char *first, const char *second)
{
	uint32_t name = ktally_name(first, second);

	ktally_tracer_attach(thread);
	return name;
}

/* For what attaches to the innermost open span: that may be one that was lost. */
static struct ktally_span *enter_span(void)
{
	const struct ktally_span *thread = this_thread();

	return thread->depth && thread->dropped_at != thread->depth + 1 ? ktally_enter(1) : NULL;
}

static struct ktally_span *drop_span(struct ktally_span *thread)
{
	uintptr_t span = (uintptr_t)thread->dropped_at << 2 | DROPPED;

	if (!thread->depth)
		return NULL;
	thread->dropped_at = thread->depth + 1;
	return (struct ktally_span *)span;
}

static inline struct ktally_span *open_span(struct ktally_span *thread, uint32_t name)
{
	ktally_put(thread, KTALLY_EVENT_BEGIN, name, ktally_stamp(thread));
	thread->depth++;
	return thread;
}

static __attribute__((noinline)) struct ktally_span *begin_slowly(uint32_t *site,
								  const char *backend,
								  const char *text, uint32_t name)
{
	struct ktally_span *thread = enter(2, true);
	bool instrumented;

	if (!thread)
		return drop_span(this_thread());
	if (!name)
		name = name_for(thread, backend, text);
	/* The module has the name before any other thread can use it. */
	if (site)
		__atomic_store_n(site, name, __ATOMIC_RELEASE);
	instrumented = ktally_instruments_begin(thread);
	ktally_leave(open_span(thread, name));
	return (struct ktally_span *)((char *)thread + instrumented * INSTRUMENTED);
}

/* @id is 0 if the name has yet to be declared. */
static inline struct ktally_span *begin(uint32_t *site, const char *backend, const char *name,
					uint32_t id)
{
	struct ktally_span *thread = this_thread();
	int32_t leeway = thread->limit - thread->head - thread->depth;

	if (__builtin_expect(!id || leeway <= 0, 0))
		return begin_slowly(site, backend, name, id);
	return open_span(thread, id);
}

struct ktally_span *ktally_span_begin_at(uint32_t *site, const char *backend, const char *name)
{
	/* Pairs with the release in begin_slowly(). */
	return begin(site, backend, name, __atomic_load_n(site, __ATOMIC_ACQUIRE));
}

struct ktally_span *ktally_span_begin(const char *backend, const char *name)
{
	return begin(NULL, backend, name, ktally_is_heard() ? ktally_known_name(backend, name) : 0);
}

static inline void close_span(struct ktally_span *thread, uint64_t stamp)
{
	/* A span that is ended twice must not take a slot that was never kept for it. */
	if (__builtin_expect(!thread->depth, 0))
		return;
	thread->depth--;
	ktally_put(thread, KTALLY_EVENT_END, 0, stamp);
}

static __attribute__((noinline)) void end_slowly(uintptr_t span)
{
	struct ktally_span *thread = this_thread();
	uint64_t stamp;

	if (span & DROPPED) {
		thread->dropped_at = span >> 2;
		return;
	}
	stamp = ktally_stamp(thread);
	ktally_instruments_end(thread);
	close_span(thread, stamp);
}

void ktally_span_end(struct ktally_span *span)
{
	if (__builtin_expect((uintptr_t)span & (INSTRUMENTED | DROPPED), 0))
		end_slowly((uintptr_t)span);
	else if (span)
		close_span(span, ktally_stamp(span));
}

void ktally_instant(const char *backend, const char *name)
{
	struct ktally_span *thread = enter(1, true);
	uint32_t id;

	if (!thread)
		return;
	id = name_for(thread, backend, name);
	ktally_put(thread, KTALLY_EVENT_INSTANT, id, ktally_stamp(thread));
	ktally_leave(thread);
}

void ktally_measure(const char *name, double value, const char *units)
{
	struct ktally_span *thread = enter_span();

	if (!thread)
		return;
	ktally_put_measurement(thread, name_for(thread, units, name), value);
	ktally_leave(thread);
}

void ktally_tag(uint64_t tag)
{
	this_thread()->tag = tag;
	ktally_slow_down(this_thread());
}

void ktally_thread_enable(bool enable)
{
	this_thread()->disabled = !enable;
	ktally_slow_down(this_thread());
}

uint64_t ktally_job_id(void)
{
	static uint32_t last;
	uint64_t id = ktally_tracer_id_prefix() | __atomic_add_fetch(&last, 1, __ATOMIC_RELAXED);
	struct ktally_span *thread = enter_span();

	if (thread) {
		ktally_put(thread, KTALLY_EVENT_JOB, 0, id);
		ktally_leave(thread);
	}
	return id;
}
