/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KTALLY_PMU_H
#define KTALLY_PMU_H

#include <linux/perf_event.h>

#include "definition.h"

#ifdef CONFIG_PERF_EVENTS
int ktally_pmu_init(void);
void ktally_pmu_exit(void);
struct pmu *ktally_pmu_for(const struct ktally_instance *instance);
#else
static inline int ktally_pmu_init(void) { return 0; }
static inline void ktally_pmu_exit(void) {}
#endif

#endif
