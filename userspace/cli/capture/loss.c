// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <sys/param.h>

#include "capture/loss.h"
#include "util/json.h"
#include "util/number_text.h"

struct loss loss_from_record(const struct ktally_record *record)
{
	const struct ktally_record_loss *from = (const void *)record;
	struct loss loss = { .totals = from->loss, .has_causes = record->size >= sizeof(*from) };

	if (loss.has_causes)
		loss.causes = from->causes;
	return loss;
}

static void add_counts(__u64 *to, const __u64 *counts, size_t size, int sign)
{
	for (size_t i = 0; i < size / sizeof(*counts); i++)
		to[i] += sign * counts[i];
}

void loss_add(struct loss *to, const struct loss *loss, int sign)
{
	add_counts((__u64 *)&to->totals, (const __u64 *)&loss->totals, sizeof(loss->totals), sign);
	add_counts((__u64 *)&to->causes, (const __u64 *)&loss->causes, sizeof(loss->causes), sign);
}

void explain_count(say_fn say, unsigned long long count, const char *noun, const char *fate)
{
	const char *ending = noun[strlen(noun) - 1] == 's' ? "es" : "s";

	if (count)
		say("%llu %s%s %s", count, noun, count == 1 ? "" : ending, fate);
}

static uint64_t rest_of(uint64_t total, uint64_t part)
{
	return total - MIN(part, total);
}

void explain_lost_spans_and_jobs(const struct loss *loss, say_fn say)
{
	const struct ktally_loss_causes *causes = &loss->causes;
	uint64_t in_threads = causes->spans_outran_drain + causes->spans_without_ring;

	if (!loss->has_causes) {
		explain_count(say, loss->totals.lost_jobs, "job record",
			      "lost to a full ring or recorded without counts; a larger --ring or fewer --per-job counters help");
		explain_count(say, loss->totals.lost_spans, "span",
			      "lost to a full ring, the capture's or a thread's own; span counts are too low, and a larger --ring helps only with the first");
		return;
	}
	explain_count(say, rest_of(loss->totals.lost_jobs, causes->jobs_without_counts),
		      "job record",
		      "lost to a full ring; job counts and times are too low, and a larger --ring helps");
	explain_count(say, causes->jobs_without_counts, "job record",
		      "written without counts, which were too expensive to read; fewer --per-job counters help");
	explain_count(say, rest_of(loss->totals.lost_spans, in_threads), "span",
		      "lost to a full ring; span counts are too low, and a larger --ring helps");
	explain_count(say, causes->spans_outran_drain, "span",
		      "lost in a thread whose own buffer was full; span counts are too low, and fewer or less deeply nested spans help");
	explain_count(say, causes->spans_without_ring, "span",
		      "lost in a thread that could get no buffer; span counts are too low, and fewer threads or higher limits on memory and open files help");
}

static void explain_left_out(const struct loss *loss, say_fn say)
{
	const struct ktally_loss_causes *causes = &loss->causes;

	if (!loss->has_causes)
		explain_count(say, loss->totals.left_out, "attempt",
			      "to add a counter, process or thread failed for lack of kernel memory or quota; their counts are missing");
	explain_count(say, causes->counters_left_out, "counter",
		      "left out for lack of memory or quota; one process can have 4,096, and 'ktally doctor' names any other full quota");
	explain_count(say, causes->processes_left_out, "process",
		      "left out, with all counts and spans, for lack of kernel memory or quota; 'ktally doctor' names a full quota");
	explain_count(say, causes->threads_left_out, "thread",
		      "could get no buffer for spans, for lack of memory, open files or quota; 'ktally doctor' names a full quota");
	explain_count(say, causes->names_left_out, "process",
		      "lost span names or timeline objects to a full ring or quota; fewer names or a larger --ring help");
}

void explain_loss(const struct loss *loss, say_fn say)
{
	const struct ktally_loss_causes *causes = &loss->causes;
	const struct ktally_loss *totals = &loss->totals;

	explain_count(say, totals->lost, "sample",
		      "lost to a full ring; totals are unaffected, and a larger --ring helps");
	explain_count(say, rest_of(totals->missed, totals->throttled), "tick",
		      "missed; totals are unaffected, and a longer --period helps");
	explain_count(say, totals->throttled, "tick",
		      "skipped to stay within the module's timer budget; totals are unaffected, and a longer --period or fewer counters help");
	explain_count(say, totals->overwritten, "older sample",
		      "overwritten by --flight; totals are unaffected, and a larger --ring keeps more");
	explain_count(say, causes->spans_overwritten, "older span",
		      "overwritten by --flight; a larger --ring keeps more");
	explain_count(say, totals->lost_reports, "backend report",
		      "lost to a full ring; totals are unaffected, and a larger --ring helps");
	explain_lost_spans_and_jobs(loss, say);
	explain_left_out(loss, say);
	if (causes->suspends)
		say("the system was suspended %llu time%s, for %s; no time or rate includes that",
		    (unsigned long long)causes->suspends, plural(causes->suspends),
		    format_duration(causes->suspended_ns).text);
}

void explain_full_tree(uint64_t left_out, say_fn say)
{
	explain_count(say, left_out, "span", "left out of the tree, which is full");
}

void explain_stop(enum ktally_stop_reason reason, say_fn say)
{
	if (reason == KTALLY_STOP_DISABLED)
		say("the capture was stopped early by 'ktally disable'");
	else if (reason == KTALLY_STOP_RESET)
		say("the capture was stopped early by 'ktally reset'");
}

static void set_cause(json_t *object, const char *name, const struct loss *loss, uint64_t count)
{
	set_member(object, name, loss->has_causes ? json_integer(count) : json_null());
}

void set_loss_members(json_t *object, const struct loss *loss)
{
	const struct ktally_loss_causes *causes = &loss->causes;
	const struct ktally_loss *totals = &loss->totals;

	set_integer(object, "missed", totals->missed);
	set_integer(object, "throttled", totals->throttled);
	set_integer(object, "lost", totals->lost);
	set_integer(object, "overwritten", totals->overwritten);
	set_integer(object, "left_out", totals->left_out);
	set_integer(object, "lost_reports", totals->lost_reports);
	set_integer(object, "lost_jobs", totals->lost_jobs);
	set_integer(object, "lost_spans", totals->lost_spans);
	set_cause(object, "spans_outran_drain", loss, causes->spans_outran_drain);
	set_cause(object, "spans_without_ring", loss, causes->spans_without_ring);
	set_cause(object, "spans_overwritten", loss, causes->spans_overwritten);
	set_cause(object, "jobs_without_counts", loss, causes->jobs_without_counts);
	set_cause(object, "counters_left_out", loss, causes->counters_left_out);
	set_cause(object, "processes_left_out", loss, causes->processes_left_out);
	set_cause(object, "threads_left_out", loss, causes->threads_left_out);
	set_cause(object, "names_left_out", loss, causes->names_left_out);
	set_cause(object, "suspends", loss, causes->suspends);
	set_cause(object, "suspended_ns", loss, causes->suspended_ns);
}
