/* SPDX-License-Identifier: GPL-2.0 */
/* Counters as perf events. */
#ifndef KTALLY_PERF_H
#define KTALLY_PERF_H

#include <linux/perf_event.h>

#include "../backend/backend.h"

#ifdef CONFIG_PERF_EVENTS
int ktally_pmu_init(void);
void ktally_pmu_exit(void);
struct pmu *ktally_pmu_for(const struct ktally_instance *instance);
void ktally_aliases_update(struct ktally_instance *instance, bool listed);
#else
static inline int ktally_pmu_init(void) { return 0; }
static inline void ktally_pmu_exit(void) {}
static inline void ktally_aliases_update(struct ktally_instance *instance, bool listed) {}
#endif

#endif
