/* SPDX-License-Identifier: MIT */
/*
 * Spans: where a thread's time goes. Programs include <ktally.h>. These calls
 * never fail or wait for room, and record nothing while nobody listens. They are
 * not for signal handlers. Text is copied, up to 255 bytes of it.
 */
#ifndef KTALLY_SPAN_H
#define KTALLY_SPAN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct ktally_counter;

/* An open span, which may be NULL. End it on its thread, innermost first. */
struct ktally_span;

struct ktally_span *ktally_span_begin(const char *backend, const char *name);
void ktally_span_end(struct ktally_span *span);

/* An event with no duration. */
void ktally_instant(const char *backend, const char *name);

/* Attach a figure to this thread's innermost open span. */
void ktally_measure(const char *name, double value, const char *units);

/* Group the spans that this thread begins from now on, as one inference. 0 is no group. */
void ktally_tag(uint64_t tag);

/* Switch spans off, or on again, for this thread. */
void ktally_thread_enable(bool enable);

#define KTALLY_MAX_INSTRUMENT_COUNTERS 8

/**
 * ktally_thread_instruments() - measure more than wall time in this thread's spans
 * @cpu_time: the thread's CPU time
 * @counters: the change in this process's share of each
 * @count: at most KTALLY_MAX_INSTRUMENT_COUNTERS
 *
 * It replaces the last choice, for the spans that begin from now on.
 *
 * Return: 0, or -1 with errno set and the reason in ktally_error().
 */
int ktally_thread_instruments(bool cpu_time, struct ktally_counter *const *counters, size_t count);

/* A new id for a driver's job, which links the job to this thread's innermost open span. */
uint64_t ktally_job_id(void);

/* Whether spans may be wanted, for a caller whose names are dear to make. */
bool ktally_is_listening(void);

/* What follows, up to KTALLY_SPAN(), is for that macro alone. */

extern const uint32_t *ktally_listening;

struct ktally_span *ktally_span_begin_at(uint32_t *site, const char *backend, const char *name);

static inline struct ktally_span *ktally_inline_begin(uint32_t *site, const char *backend,
						      const char *name)
{
	const uint32_t *listening = __atomic_load_n(&ktally_listening, __ATOMIC_RELAXED);

	if (__builtin_expect(!__atomic_load_n(listening, __ATOMIC_RELAXED), 1))
		return NULL;
	return site ? ktally_span_begin_at(site, backend, name) : ktally_span_begin(backend, name);
}

static inline void ktally_inline_end(struct ktally_span *const *span)
{
	if (__builtin_expect(!!*span, 0))
		ktally_span_end(*span);
}

#define KTALLY_SPAN_NUMBERED(number, backend, name)					\
	struct ktally_span *const ktally_span_##number					\
	__attribute__((cleanup(ktally_inline_end), unused)) = __extension__({		\
		static uint32_t ktally_site;						\
											\
		ktally_inline_begin(__builtin_constant_p(backend) &&			\
				    __builtin_constant_p(name) ? &ktally_site : NULL,	\
				    backend, name);					\
	})
#define KTALLY_SPAN_EXPANDED(number, backend, name) KTALLY_SPAN_NUMBERED(number, backend, name)

/* A span that ends with the scope. A literal is looked up once; other text is read each time. */
#define KTALLY_SPAN(backend, name) KTALLY_SPAN_EXPANDED(__COUNTER__, backend, name)

#ifdef __cplusplus
}
#endif

#endif /* KTALLY_SPAN_H */
