/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KTALLY_ALIAS_H
#define KTALLY_ALIAS_H

#include "definition.h"

#ifdef CONFIG_PERF_EVENTS
void ktally_aliases_add(struct ktally_definition *definition);
void ktally_aliases_remove(struct ktally_definition *definition);
#else
static inline void ktally_aliases_add(struct ktally_definition *definition) {}
static inline void ktally_aliases_remove(struct ktally_definition *definition) {}
#endif

#endif
