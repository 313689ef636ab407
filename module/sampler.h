/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KTALLY_SAMPLER_H
#define KTALLY_SAMPLER_H

#include "selection.h"

/* Each leaves its reading in the selection's values. All but the first need ktally_lock. */
bool ktally_sample_in_timer(struct ktally_selection *selection, u64 now, u32 max_lines);
void ktally_sample(struct ktally_selection *selection, u64 now);
void ktally_sample_everything(struct ktally_selection *selection, u64 now);
void ktally_sample_first_values(struct ktally_selection *selection);

void ktally_sample_first(struct ktally_column *column, u64 now);
void ktally_sample_keep_for_parting(struct ktally_selection *selection);

#endif
