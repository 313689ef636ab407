/* SPDX-License-Identifier: MIT */
/* What a counter gained, or a gauge stood at, during a job, from the readings around it. */
#ifndef KTALLY_LIB_ANALYSIS_METERS_H
#define KTALLY_LIB_ANALYSIS_METERS_H

#include "map.h"

struct ktally_meters {
	struct ktally_map by_id;
};

#endif
