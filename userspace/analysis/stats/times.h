/* SPDX-License-Identifier: MIT */
#ifndef KTALLY_ANALYSIS_STATS_TIMES_H
#define KTALLY_ANALYSIS_STATS_TIMES_H

#include <ktally/analysis.h>

#include <analysis/decode/decoder.h>

static inline void times_count(struct ktally_times *times, uint64_t ns, uint64_t children_ns,
			       bool cut)
{
	bool first = times->count++ == times->cut;

	if (cut) {
		times->cut++;
		return;
	}
	times->total_ns += ns;
	times->self_ns += ns - children_ns;
	times->min_ns = first ? ns : earlier(times->min_ns, ns);
	times->max_ns = later(times->max_ns, ns);
}

static inline void times_add(struct ktally_times *times, const struct ktally_span_info *span)
{
	times_count(times, span->end - span->begin, span->children_ns, span->cut);
}

static inline void times_merge(struct ktally_times *to, const struct ktally_times *from)
{
	if (from->count > from->cut)
		to->min_ns = to->count > to->cut ? earlier(to->min_ns, from->min_ns) : from->min_ns;
	to->count += from->count;
	to->cut += from->cut;
	to->total_ns += from->total_ns;
	to->self_ns += from->self_ns;
	to->max_ns = later(to->max_ns, from->max_ns);
}

#endif
