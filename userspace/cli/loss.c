// SPDX-License-Identifier: GPL-2.0
#include "json.h"
#include "loss.h"

void loss_add(struct ktally_loss *to, const struct ktally_loss *loss, int sign)
{
	for (size_t i = 0; i < sizeof(*loss) / sizeof(__u64); i++)
		((__u64 *)to)[i] += sign * ((const __u64 *)loss)[i];
}

void explain_count(say_fn say, unsigned long long count, const char *noun, const char *fate)
{
	if (count)
		say("%llu %s%s %s", count, noun, plural(count), fate);
}

void explain_loss(const struct ktally_loss *loss, say_fn say)
{
	explain_count(say, loss->lost, "sample",
		      "lost to a full ring; totals are unaffected, and a larger --ring helps");
	explain_count(say, loss->missed, "tick",
		      "missed; totals are unaffected, and a longer --period helps");
	explain_count(say, loss->throttled, "missed tick",
		      "skipped on purpose, to stay within the module's timer budget");
	explain_count(say, loss->overwritten, "older sample",
		      "overwritten by --flight; counters cover the whole run, spans and jobs its end");
	explain_count(say, loss->lost_reports, "backend report",
		      "lost to a full ring; totals are unaffected, and a larger --ring helps");
	explain_count(say, loss->lost_jobs, "job record",
		      "lost or without counts; job figures are too low; try a larger --ring or less --per-job");
	explain_count(say, loss->lost_spans, "span",
		      "lost to a full ring; span counts are too low, and a larger --ring helps");
	if (loss->left_out)
		say("%llu %s left out for lack of kernel memory or quota; their counts are missing",
		    (unsigned long long)loss->left_out,
		    loss->left_out == 1 ? "counter, process or thread" :
					  "counters, processes or threads");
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

void set_loss_members(json_t *object, const struct ktally_loss *loss)
{
	set_integer(object, "missed", loss->missed);
	set_integer(object, "throttled", loss->throttled);
	set_integer(object, "lost", loss->lost);
	set_integer(object, "overwritten", loss->overwritten);
	set_integer(object, "left_out", loss->left_out);
	set_integer(object, "lost_reports", loss->lost_reports);
	set_integer(object, "lost_jobs", loss->lost_jobs);
	set_integer(object, "lost_spans", loss->lost_spans);
}
