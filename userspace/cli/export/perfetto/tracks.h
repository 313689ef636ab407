/* SPDX-License-Identifier: GPL-2.0 */
/* The export's hooks, by the kind of track that they write. */
#ifndef CLI_EXPORT_PERFETTO_TRACKS_H
#define CLI_EXPORT_PERFETTO_TRACKS_H

#include "capture/replay.h"
#include "export/perfetto/packet.h"

void perfetto_define_counter(void *replay, struct ktally_series *series);
void perfetto_sample_counters(const struct replay *replay);
void perfetto_end_counters(const struct replay *replay);

void perfetto_begin_thread(void *replay, struct ktally_thread_info *thread);
void perfetto_end_thread(void *replay, struct ktally_thread_info *thread);
void perfetto_span(void *replay, struct ktally_span_info *span);
void perfetto_instant(void *replay, struct ktally_span_info *instant);

void perfetto_job(void *replay, const struct ktally_job_info *job);
void perfetto_driver_span(void *replay, const struct ktally_job_info *span);

static inline struct output *output_of(const struct replay *replay)
{
	return replay->output;
}

#endif /* CLI_EXPORT_PERFETTO_TRACKS_H */
