// SPDX-License-Identifier: MIT
/* Pairing the begin and the end of each job and of each driver's span. */
#include <stdlib.h>
#include <string.h>

#include "decoder.h"

/* Ends can go missing for good, so past this many the oldest begin is given up. */
#define MAX_BEGUN_JOBS 16384

struct begun_job {
	struct ktally_link link;
	uint64_t lost_before;
	struct ktally_record_job *record;
};

static size_t count_values(const struct ktally_record_job *record)
{
	return earlier((record->head.size - sizeof(*record)) / sizeof(*record->values),
		       KTALLY_MAX_PER_JOB);
}

/* A span may share its serial with its job. */
static uint64_t scope_of(const struct ktally_record_job *record)
{
	return (uint64_t)record->backend_id << 1 | !!(record->head.flags & KTALLY_JOB_SPAN);
}

/* The caller has filled in what @record alone does not tell. */
static void announce(struct ktally_decoder *decoder, const struct ktally_record_job *record,
		     struct ktally_job_info *job)
{
	job->name = ktally_names_intern(decoder, record->backend, sizeof(record->backend),
					record->name, sizeof(record->name), true);
	if (!job->name)
		return;
	job->id = record->id;
	job->ran = record->begun || job->cut;
	job->begin = earlier(record->begun ?: record->head.time, job->end);
	job->queued = earlier(record->queued ?: job->begin, job->begin);
	job->pid = record->pid;
	job->tid = record->tid;
	job->core = record->core;
	job->backend_id = record->backend_id;
	ktally_copy_field(job->comm, record->comm, sizeof(record->comm));
	if (record->head.flags & KTALLY_JOB_SPAN)
		NOTIFY(decoder, driver_span, job);
	else
		NOTIFY(decoder, job, job);
}

static void forget(struct ktally_decoder *decoder, struct begun_job *begun)
{
	ktally_map_remove(&decoder->jobs, scope_of(begun->record), begun->record->serial);
	ktally_queue_remove(&decoder->begun_jobs, &begun->link);
	free(begun);
}

static void cut_short(struct ktally_decoder *decoder, struct begun_job *begun, bool running)
{
	const struct ktally_record_job *record = begun->record;
	struct ktally_job_info job = {
		.end = running ? decoder->latest : record->begun ?: record->head.time,
		.cut = true,
	};

	announce(decoder, record, &job);
	forget(decoder, begun);
}

static void take_begin(struct ktally_decoder *decoder, const struct ktally_record_job *record)
{
	size_t size = sizeof(*record) + count_values(record) * sizeof(*record->values);
	struct begun_job *begun = ktally_decoder_add(decoder, &decoder->jobs, scope_of(record),
						     record->serial, sizeof(*begun) + size);

	if (!begun)
		return;
	begun->lost_before = decoder->lost_jobs;
	begun->record = memcpy(begun + 1, record, size);
	ktally_queue_append(&decoder->begun_jobs, &begun->link, begun);
}

/* The selection may have changed in between, so values are matched by id. */
static size_t subtract(struct ktally_value *counts, const struct ktally_record_job *end,
		       const struct ktally_record_job *begin)
{
	size_t nr_before = count_values(begin), nr_counts = 0;

	for (size_t i = 0; i < count_values(end); i++) {
		const struct ktally_value *after = &end->values[i];

		for (size_t step = 0; step < nr_before; step++) {
			const struct ktally_value *before = &begin->values[(i + step) % nr_before];

			if (before->id != after->id)
				continue;
			counts[nr_counts++] = (struct ktally_value){
				after->id, after->flags | before->flags,
				(uint64_t)after->value - before->value
			};
			break;
		}
	}
	return nr_counts;
}

void ktally_jobs_take(struct ktally_decoder *decoder, const struct ktally_record_job *record)
{
	struct begun_job *begun = ktally_map_get(&decoder->jobs, scope_of(record), record->serial);
	struct ktally_value counts[KTALLY_MAX_PER_JOB];
	struct ktally_job_info job = { .end = record->head.time, .counts = counts };

	if (!(record->head.flags & KTALLY_JOB_END)) {
		/* The module repeats the begin of a job that is running as the capture stops. */
		if (begun && begun->record->begun == record->begun) {
			begun->lost_before = decoder->lost_jobs;
			return;
		}
		if (!begun && decoder->jobs.used == MAX_BEGUN_JOBS)
			begun = ktally_queue_first(&decoder->begun_jobs);
		if (begun)
			cut_short(decoder, begun, false);
		take_begin(decoder, record);
		return;
	}
	if (begun) {
		job.nr_counts = subtract(counts, record, begun->record);
		forget(decoder, begun);
	}
	announce(decoder, record, &job);
}

void ktally_jobs_observe(struct ktally_decoder *decoder, const struct ktally_record *record);
void ktally_jobs_observe(struct ktally_decoder *decoder, const struct ktally_record *record)
{
	if (record->type == KTALLY_RECORD_LOSS)
		decoder->lost_jobs = ((const struct ktally_record_loss *)record)->loss.lost_jobs;
}

void ktally_jobs_finish(struct ktally_decoder *decoder)
{
	struct begun_job *begun, *next;

	for (begun = ktally_queue_first(&decoder->begun_jobs); begun; begun = next) {
		next = ktally_queue_next(&begun->link);
		cut_short(decoder, begun, begun->lost_before == decoder->lost_jobs);
	}
}
