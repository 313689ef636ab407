/* SPDX-License-Identifier: MIT */
#ifndef KTALLY_LIB_PROVIDER_H
#define KTALLY_LIB_PROVIDER_H

#include "share.h"

#pragma GCC visibility push(hidden)

/* Lock the provider, connecting it first if need be. Return its descriptor, or -1 without one. */
int ktally_provider_lock(void);
void ktally_provider_unlock(void);

/* Give each of @cores shares a slot, and join the definition whose first id is @id. */
int ktally_provider_join(struct ktally_share *shares, uint32_t cores, bool gauge, uint32_t id);

#pragma GCC visibility pop

#endif
