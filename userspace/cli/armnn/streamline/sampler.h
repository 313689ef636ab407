/* SPDX-License-Identifier: GPL-2.0 */
/* Answers gatord's periodic or per-job selection with 32-bit values. */
#ifndef CLI_ARMNN_STREAMLINE_SAMPLER_H
#define CLI_ARMNN_STREAMLINE_SAMPLER_H

#include "armnn/streamline/gatord_link.h"
#include "armnn/streamline/uid_table.h"

struct sampler;

struct sampler *sampler_new(struct gatord_link *gatord, struct uid_table *table, bool per_job);

/* Replaces the selection, and echoes a periodic one. Counters that stay in it lose nothing. */
void sampler_select(struct sampler *sampler, int device, struct selection selection);

/* Returns whether more is waiting. */
bool sampler_drain(struct sampler *sampler, int device);
bool sampler_runs(const struct sampler *sampler);

/* Sends the last sample. */
void sampler_free(struct sampler *sampler);

#endif /* CLI_ARMNN_STREAMLINE_SAMPLER_H */
