/* SPDX-License-Identifier: MIT */
#ifndef KTALLY_LIB_PROVIDER_H
#define KTALLY_LIB_PROVIDER_H

#include "share.h"

#pragma GCC visibility push(hidden)

/* It guards all of this process's registrations. The calls below need it. */
void ktally_provider_lock(void);
void ktally_provider_unlock(void);

/* Connect if need be. Return the descriptor, or -1 without the module. */
int ktally_provider_connect(void);

/* Tells one connection from the next, or is 0. */
uint64_t ktally_provider_cookie(void);

/* @hook runs in a forked child, before it reconnects. */
void ktally_provider_on_fork(void (*hook)(void));

/* Needs no lock. Whether @fd may still be the connection, without asking the module. */
bool ktally_provider_may_be(int fd);

/* Define @info, which must last, and join it with one of @shares for each core. */
int ktally_provider_join(struct ktally_share *shares, const struct ktally_counter_info *info);

#pragma GCC visibility pop

#endif
