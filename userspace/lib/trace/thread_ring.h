/* SPDX-License-Identifier: MIT */
/* What the files that record spans and the timeline share. */
#ifndef KTALLY_LIB_RECORDER_H
#define KTALLY_LIB_RECORDER_H

#include <string.h>
#include <time.h>

#include <ktally.h>
#include <linux/ktally.h>

#include <lib/core/hash.h>
#include <lib/core/queue.h>

/* A thread's side of its ring. */
struct thread_ring {
	struct ktally_event *events;		/* without a ring, this is @sink */
	struct ktally_thread_head *shared;	/* and this is somewhere harmless */
	uint32_t mask;		/* 0 without a ring */
	uint32_t head;
	uint32_t limit;		/* once @head gets here, a span takes the slow path */
	uint32_t depth;		/* begins less ends, which is true only while spans nest */
	uint32_t first_id;	/* the KTALLY_SPAN_ID() of position 0 */
	uint32_t name_base;	/* a name's id is its serial number less this */
	bool cycles;

	bool disabled;
	uint8_t exit_rounds;	/* of its key's destructor */
	bool busy;		/* in the slow path, which a signal or malloc() may enter again */
	uint32_t rang_at;	/* where the head was when it last rang the doorbell */
	uint32_t dropped_at;	/* 1 + the depth of the innermost open span that was lost, or 0 */
	uint32_t generation;	/* of the connection that it last tried to get a ring from */
	uint64_t retry_at;	/* after a failure to get one */
	uint64_t tag;
	bool tag_is_zero;	/* otherwise a @tag of 0 is no tag */
	bool tag_changed;	/* since it was last written to the ring */
	bool ever_tagged;
	struct ktally_instruments *instruments;
	struct ktally_event sink;

	struct ktally_link link;	/* under the provider's lock */
};

static inline uint64_t ktally_clock_ns(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return time.tv_sec * 1000000000ULL + time.tv_nsec;
}

/* Not ordered against the code around it, which would cost more than it could gain. */
#if defined(__x86_64__)
#define KTALLY_HAS_CYCLES true
static inline uint64_t ktally_cycles(void)
{
	return __builtin_ia32_rdtsc();
}
#elif defined(__aarch64__)
#define KTALLY_HAS_CYCLES true
static inline uint64_t ktally_cycles(void)
{
	uint64_t cycles;

	__asm__ volatile("mrs %0, cntvct_el0" : "=r" (cycles));
	return cycles;
}
#else
#define KTALLY_HAS_CYCLES false
static inline uint64_t ktally_cycles(void)
{
	return 0;
}
#endif

static inline uint64_t ktally_stamp(const struct thread_ring *thread)
{
	return __builtin_expect(thread->cycles, 1) ? ktally_cycles() :
						     ktally_clock_ns(CLOCK_MONOTONIC);
}

/* There is room for it. */
static inline void ktally_put(struct thread_ring *thread, enum ktally_event_type type,
			      uint32_t name, uint64_t value)
{
	uint32_t head = thread->head++;

	thread->events[head & thread->mask] = (struct ktally_event){
		.value = value, .name = name, .type = type, .depth = thread->depth
	};
	/* Pairs with the module's acquire: the event comes before the head. */
	__atomic_store_n(&thread->shared->head, head + 1, __ATOMIC_RELEASE);
}

static inline void ktally_put_measurement(struct thread_ring *thread, uint32_t name, double value)
{
	uint64_t bits;

	memcpy(&bits, &value, sizeof(bits));
	ktally_put(thread, KTALLY_EVENT_MEASUREMENT, name, bits);
}

/* The id of the name with @serial in this thread's events, or 0 if the module does not have it. */
static inline uint32_t ktally_name_id(const struct thread_ring *thread, uint32_t serial)
{
	return serial > thread->name_base ? serial - thread->name_base : 0;
}

/* Send the next begin or end down the slow path. */
static inline void ktally_slow_down(struct thread_ring *thread)
{
	thread->limit = thread->head;
}

#pragma GCC visibility push(hidden)

/* span.c. This thread, with room for @count events, or NULL. ktally_leave() follows a success. */
struct thread_ring *ktally_enter(uint32_t count);
void ktally_leave(struct thread_ring *thread);

/* tracer.c */
extern __thread struct thread_ring ktally_this_thread;
bool ktally_tracer_attach(struct thread_ring *thread);
bool ktally_tracer_watch_exit(struct thread_ring *thread);
void ktally_tracer_ring_doorbell(uint32_t flags);
void ktally_tracer_connect_locked(void);
int ktally_tracer_declare_locked(const struct ktally_record_object *object, uint64_t owner);
void ktally_tracer_declare(const struct ktally_record_object *object, uint64_t owner);
void ktally_tracer_forget(uint64_t owner);
uint64_t ktally_tracer_id_prefix(void);

/* names.c */
struct ktally_name *ktally_name(const char *first, const char *second);
uint32_t ktally_name_declare(struct ktally_name *name);
uint32_t ktally_name_serial(const char *first, const char *second);
void ktally_label_add(enum ktally_object_type type, uint64_t guid, uint64_t attribute,
		      const char *text);
void ktally_labels_declare(void);
uint32_t ktally_names_start_again(void);

/* instruments.c */
uint32_t ktally_instruments_slots(const struct thread_ring *thread);
void ktally_instruments_begin(struct thread_ring *thread, uint32_t span);
void ktally_instruments_end(struct thread_ring *thread, uint32_t span);
void ktally_instruments_free(struct thread_ring *thread);

#pragma GCC visibility pop

#endif
