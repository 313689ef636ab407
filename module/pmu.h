/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KTALLY_PMU_H
#define KTALLY_PMU_H

#include <linux/perf_event.h>

#include "definition.h"

int ktally_pmu_init(void);
void ktally_pmu_exit(void);
struct pmu *ktally_pmu_for(const struct ktally_instance *instance);

#endif
