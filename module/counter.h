/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KTALLY_COUNTER_H
#define KTALLY_COUNTER_H

#include "cells.h"
#include "definition.h"
#include "scope.h"

/*
 * One provider's part of one counter: in a slab that a process writes, or in
 * @kernel for a driver and for updates by ioctl. No cell is in both, because an
 * interrupt does not abort a restartable sequence.
 */
struct ktally_share {
	struct list_head node;		/* in the instance's shares; those with rows come last */
	struct ktally_provider *provider;
	struct ktally_cells cells;
	struct ktally_counter kernel;
	/* What a polled counter gained while no one watched: in the total, but in no view. */
	atomic64_t unseen;
	struct ktally_instance *instance;
	struct ktally_account *account;
};

static inline s64 ktally_share_read(const struct ktally_share *share)
{
	return ktally_cells_read(&share->cells);
}

static inline s64 ktally_share_total(const struct ktally_share *share)
{
	return ktally_share_read(share) + atomic64_read(&share->unseen);
}

struct ktally_share *ktally_share_create(struct ktally_provider *provider,
					 struct ktally_instance *instance,
					 const struct ktally_slot *slot, char *why);
void ktally_share_publish(struct ktally_share *share);
void ktally_share_retire(struct ktally_share *share);
void ktally_share_discard(struct ktally_share *share);
void ktally_share_free(struct ktally_share *share);
void ktally_share_set(struct ktally_share *share, s64 value);

struct ktally_value ktally_counter_settled(const struct ktally_instance *instance,
					   const struct ktally_scope *scope);
struct ktally_value ktally_counter_value(const struct ktally_instance *instance,
					 const struct ktally_scope *scope);
int ktally_counter_update_standing(struct ktally_instance *instance,
				   const struct ktally_scope *scope, bool set, s64 *value,
				   char *why);
bool ktally_counter_has_other_users(const struct ktally_instance *instance, kuid_t uid);
void ktally_counter_reset(struct ktally_instance *instance);
void ktally_counter_close_accounts(struct ktally_instance *instance);

#endif
