/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KTALLY_SAMPLER_H
#define KTALLY_SAMPLER_H

#include "selection.h"

/* A backend's fresh values come in records of their own, with their own times. */
static inline bool ktally_tick_skips(const struct ktally_column *column, u64 now)
{
	return column->reported && !ktally_instance_is_stale(column->view.instance, now);
}

/* Each needs ktally_lock, and leaves its reading in the selection's values. */
void ktally_sample(struct ktally_selection *selection, u64 now);
void ktally_sample_everything(struct ktally_selection *selection, u64 now);
void ktally_sample_first_values(struct ktally_selection *selection);

void ktally_sample_first(struct ktally_column *column, u64 now);
void ktally_sample_keep_for_parting(struct ktally_selection *selection);

#endif
