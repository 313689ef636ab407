// SPDX-License-Identifier: MIT
/* What a thread measures in its spans besides wall time. */
#include <stdlib.h>
#include <string.h>

#include <common/key.h>

#include "recorder.h"
#include "request.h"
#include "share.h"

#define MAX_INSTRUMENTS (KTALLY_MAX_INSTRUMENT_COUNTERS + 1)

struct instrument {
	struct ktally_counter *counter;		/* NULL for CPU time */
	uint32_t name;
	uint64_t start;
};

struct instrument_set {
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

static bool make_room(struct ktally_span *thread)
{
	struct ktally_instruments *old = thread->instruments, *grown;
	uint32_t room = old ? 2 * old->room : 8;

	if (old && old->nr_open < old->room)
		return true;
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
	struct ktally_span *thread = &ktally_this_thread;
	struct instrument_set set = { 0 };

	if (count > KTALLY_MAX_INSTRUMENT_COUNTERS)
		return ktally_fail(E2BIG, "a span can measure at most %d counters",
				   KTALLY_MAX_INSTRUMENT_COUNTERS);
	if (!make_room(thread) || !ktally_tracer_watch_exit(thread))
		return ktally_fail(ENOMEM, "there is no memory for the instruments");
	if (cpu_time)
		set.instruments[set.count++].name = ktally_name("ns", "CPU time");
	for (size_t i = 0; i < count; i++)
		if (counters[i])
			set.instruments[set.count++] = for_counter(counters[i]);
	thread->instruments->chosen = set;
	ktally_slow_down(thread);
	return 0;
}

/* The events that the open spans, and one more, will need for their measurements. */
uint32_t ktally_instruments_slots(const struct ktally_span *thread)
{
	const struct ktally_instruments *all = thread->instruments;

	return all ? all->nr_open * MAX_INSTRUMENTS + all->chosen.count : 0;
}

bool ktally_instruments_begin(struct ktally_span *thread)
{
	struct instrument_set *set;

	if (!thread->instruments || !thread->instruments->chosen.count || !make_room(thread))
		return false;
	set = &thread->instruments->open[thread->instruments->nr_open++];
	*set = thread->instruments->chosen;
	for (uint32_t i = 0; i < set->count; i++)
		set->instruments[i].start = read_instrument(&set->instruments[i]);
	return true;
}

static double change_in(const struct instrument *instrument)
{
	double change = (int64_t)(read_instrument(instrument) - instrument->start);
	struct ktally_fraction multiplier = { 1, 1 };

	if (instrument->counter)
		multiplier = ktally_share_of(instrument->counter)->info->multiplier;
	return change * multiplier.numerator / multiplier.denominator;
}

void ktally_instruments_end(struct ktally_span *thread)
{
	const struct instrument_set *set;

	if (!thread->instruments || !thread->instruments->nr_open)
		return;
	set = &thread->instruments->open[--thread->instruments->nr_open];
	for (uint32_t i = 0; i < set->count; i++)
		ktally_put_measurement(thread, set->instruments[i].name,
				       change_in(&set->instruments[i]));
	ktally_slow_down(thread);
}

void ktally_instruments_free(struct ktally_span *thread)
{
	free(thread->instruments);
	thread->instruments = NULL;
}
