/* SPDX-License-Identifier: MIT */
#ifndef KTALLY_ANALYSIS_STATS_INFERENCES_H
#define KTALLY_ANALYSIS_STATS_INFERENCES_H

#include <ktally/analysis.h>

/* As ktally_inferences_new(), for a caller that needs only each one's extent. */
__attribute__((visibility("hidden")))
struct ktally_inferences *ktally_inferences_without_rows(struct ktally_decoder *decoder,
							 ktally_inference_fn visit, void *context);

#endif
