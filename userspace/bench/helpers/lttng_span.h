/* SPDX-License-Identifier: GPL-2.0 */
/* A span as two LTTng-UST tracepoints. Like ktally's, its begin has a number and no text. */
#ifndef BENCH_LTTNG_SPAN_H
#define LTTNG_UST_TRACEPOINT_PROVIDER bench
#define LTTNG_UST_TRACEPOINT_INCLUDE "helpers/lttng_span.h"
#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#endif

/* LTTng reads this file several times. */
#if !defined(BENCH_LTTNG_SPAN_H) || defined(LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ)
#define BENCH_LTTNG_SPAN_H

#include <lttng/tracepoint.h>

LTTNG_UST_TRACEPOINT_EVENT(bench, begin, LTTNG_UST_TP_ARGS(uint32_t, number),
			   LTTNG_UST_TP_FIELDS(lttng_ust_field_integer(uint32_t, number, number)))
LTTNG_UST_TRACEPOINT_EVENT(bench, end, LTTNG_UST_TP_ARGS(), LTTNG_UST_TP_FIELDS())

#define LTTNG_SPAN(number)					\
	do {							\
		lttng_ust_tracepoint(bench, begin, number);	\
		lttng_ust_tracepoint(bench, end);		\
	} while (0)

#endif

#include <lttng/tracepoint-event.h>
