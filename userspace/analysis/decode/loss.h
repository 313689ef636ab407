/* SPDX-License-Identifier: MIT */
#ifndef KTALLY_ANALYSIS_DECODE_LOSS_H
#define KTALLY_ANALYSIS_DECODE_LOSS_H

#include <ktally/decoder.h>

static inline struct ktally_losses ktally_losses_of(const struct ktally_record *record)
{
	const struct ktally_record_loss *from = (const void *)record;
	struct ktally_losses loss = { from->loss, .has_causes = record->size >= sizeof(*from) };

	if (loss.has_causes)
		loss.causes = from->causes;
	return loss;
}

#endif
