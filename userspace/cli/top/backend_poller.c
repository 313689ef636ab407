// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "top/backend_poller.h"
#include "util/allocate.h"

/* The capture's ticks drift against the view's, and each interval needs a new reading. */
#define READINGS_PER_INTERVAL 2

static void set_trouble(struct reports *reports, const char *text)
{
	free(reports->trouble);
	reports->trouble = text ? allocated(strdup(text)) : NULL;
}

void reports_start(struct reports *reports, int device, const struct patterns *patterns,
		   uint64_t interval_ns)
{
	struct ktally_selection selection = patterns_selection(patterns);
	int capture;

	if (reports->reader)
		return;
	selection.period_ns = interval_ns / READINGS_PER_INTERVAL;
	capture = ktally_capture_open(device, NULL);
	if (capture >= 0 && !ktally_capture_select(capture, &selection) &&
	    !ktally_capture_start(capture))
		reports->reader = ktally_reader_from_capture(capture);
	set_trouble(reports, !reports->reader || selection.refusal ? ktally_error() : NULL);
	if (reports->reader)
		reports->capture = capture;
	else if (capture >= 0)
		close(capture);
}

void reports_stop(struct reports *reports)
{
	set_trouble(reports, NULL);
	if (!reports->reader)
		return;
	ktally_reader_free(reports->reader);
	close(reports->capture);
	reports->reader = NULL;
}

static void take_sample(const struct ktally_record *record, const struct meters *totals)
{
	const struct ktally_value *values = ((const struct ktally_record_sample *)record)->values;

	for (size_t i = 0, count = ktally_sample_count(record); i < count; i++) {
		bool stale = values[i].flags & KTALLY_VALUE_STALE;
		struct meter *meter;

		if (!stale && !(record->flags & KTALLY_SAMPLE_REPORTED))
			continue;
		meter = meters_find(totals, (struct meter_id){ ALL_PROVIDERS, values[i].id });
		if (!meter)
			continue;
		meter->stale = stale;
		if (values[i].flags & KTALLY_VALUE_ABSENT)
			meter->latest.absent = true;
		if (stale)
			continue;
		meter->latest = (struct reading){ .value = values[i].value, .time = record->time };
		if (!meter->base.time)
			meter->base = meter->latest;
	}
}

void reports_collect(struct reports *reports, const struct meters *totals)
{
	const struct ktally_record *record;
	int result;

	if (!reports->reader)
		return;
	while ((result = ktally_reader_next(reports->reader, &record)) > 0)
		if (record->type == KTALLY_RECORD_SAMPLE)
			take_sample(record, totals);
	if (result < 0 && errno == EAGAIN)
		return;

	/* Root has stopped it. */
	reports_stop(reports);
	for (size_t i = 0; i < totals->count; i++)
		totals->all[i]->stale = is_reported(totals->all[i]);
}
