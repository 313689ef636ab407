// SPDX-License-Identifier: MIT
/* What a thread measures in its spans besides wall time. */
#include <stdlib.h>

#include <common/key.h>
#include <lib/count/count.h>

#include "trace.h"

#define MAX_INSTRUMENTS	(KTALLY_MAX_INSTRUMENT_COUNTERS + 1)
/* Spans that are abandoned or end on another thread would stay here for ever. */
#define MAX_OPEN	1024

struct instrument {
	struct ktally_counter *counter;		/* NULL for CPU time */
	struct ktally_name *name;
	uint64_t start;
};

struct instrument_set {
	uint32_t span;				/* the id of the span that it measures */
	uint32_t depth;				/* the thread's, directly inside that span */
	uint32_t count;
	struct instrument instruments[MAX_INSTRUMENTS];
};

struct ktally_instruments {
	struct instrument_set chosen;
	uint32_t nr_open, room;
	struct instrument_set open[];		/* of the instrumented spans, outermost first */
};

static uint64_t read_instrument(const struct instrument *instrument)
{
	return instrument->counter ? (uint64_t)ktally_read(instrument->counter) :
				     ktally_clock_ns(CLOCK_THREAD_CPUTIME_ID);
}

static bool make_room(struct thread_ring *thread)
{
	struct ktally_instruments *old = thread->instruments, *grown;
	uint32_t room = old ? 2 * old->room : 8;

	if (old && old->nr_open < old->room)
		return true;
	if (room > MAX_OPEN) {
		/* Keep the outermost quarter, and the innermost half. */
		memmove(old->open + MAX_OPEN / 4, old->open + MAX_OPEN / 2,
			MAX_OPEN / 2 * sizeof(*old->open));
		old->nr_open -= MAX_OPEN / 4;
		return true;
	}
	grown = realloc(old, sizeof(*grown) + room * sizeof(*grown->open));
	if (!grown)
		return false;
	if (!thread->instruments)
		memset(grown, 0, sizeof(*grown));
	grown->room = room;
	thread->instruments = grown;
	return true;
}

static struct instrument for_counter(struct ktally_counter *counter)
{
	const struct ktally_share *share = ktally_share_of(counter);
	char key[KTALLY_KEY_SIZE];

	ktally_key_of_core(key, share->info->key, share->core, share->cores);
	return (struct instrument){ counter, ktally_name(share->info->units, key), 0 };
}

int ktally_thread_instruments(bool cpu_time, struct ktally_counter *const *counters, size_t count)
{
	struct thread_ring *thread = &ktally_this_thread;
	struct instrument_set set = { 0 };
	bool watched;

	if (count > KTALLY_MAX_INSTRUMENT_COUNTERS)
		return ktally_fail(E2BIG, "a span can measure at most %d counters",
				   KTALLY_MAX_INSTRUMENT_COUNTERS);
	ktally_lock(&ktally_connection_lock);
	watched = ktally_ring_watch_exit(thread);
	ktally_unlock(&ktally_connection_lock);
	if (!watched || !make_room(thread))
		return ktally_fail(ENOMEM, "there is no memory for the instruments");
	if (cpu_time)
		set.instruments[set.count++].name = ktally_name("ns", "CPU time");
	for (size_t i = 0; i < count; i++)
		if (counters[i])
			set.instruments[set.count++] = for_counter(counters[i]);
	thread->instruments->chosen = set;
	ktally_force_slow_path(thread);
	return 0;
}

uint32_t ktally_instruments_slots(const struct thread_ring *thread)
{
	const struct ktally_instruments *all = thread->instruments;

	return all && (all->nr_open || all->chosen.count) ? MAX_INSTRUMENTS + 1 : 0;
}

void ktally_instruments_begin(struct thread_ring *thread, uint32_t span)
{
	struct instrument_set *set;

	if (!thread->instruments || !thread->instruments->chosen.count || !make_room(thread))
		return;
	set = &thread->instruments->open[thread->instruments->nr_open++];
	*set = thread->instruments->chosen;
	set->span = span;
	set->depth = thread->depth + 1;
	for (uint32_t i = 0; i < set->count; i++)
		ktally_name_declare(set->instruments[i].name);
	for (uint32_t i = 0; i < set->count; i++)
		set->instruments[i].start = read_instrument(&set->instruments[i]);
}

static double change_in(const struct instrument *instrument)
{
	double change = (int64_t)(read_instrument(instrument) - instrument->start);
	struct ktally_fraction multiplier = { 1, 1 };

	if (instrument->counter)
		multiplier = ktally_share_of(instrument->counter)->info->multiplier;
	return change * multiplier.numerator / multiplier.denominator;
}

/* The spans that were left open inside @span no longer nest, and so get no measurements. */
void ktally_instruments_end(struct thread_ring *thread, uint32_t span)
{
	struct ktally_instruments *all = thread->instruments;
	uint32_t count = all ? all->nr_open : 0;
	const struct instrument_set *set;

	while (count && all->open[count - 1].span != span)
		count--;
	if (!count)
		return;
	set = &all->open[count - 1];
	if (count != all->nr_open || set->depth != thread->depth)
		ktally_put(thread, KTALLY_EVENT_RESUME, 0, span);
	all->nr_open = count - 1;
	for (uint32_t i = 0; i < set->count; i++) {
		double change = change_in(&set->instruments[i]);
		uint32_t serial = ktally_name_declare(set->instruments[i].name);

		ktally_put_measurement(thread, ktally_name_id(thread, serial), change);
	}
}
