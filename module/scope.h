/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KTALLY_SCOPE_H
#define KTALLY_SCOPE_H

#include <linux/pid.h>

#include "core.h"

/* Whose counts a reader sees. The credentials that opened the device decide. */
struct ktally_scope {
	kuid_t uid;
	bool privileged;	/* had CAP_PERFMON */
	struct pid *root;	/* only this process tree and the drivers, or NULL */
	bool watching;		/* a capture's: each provider in scope has the bit @watcher */
	u32 watcher;
	s64 time_offset;	/* the opener's CLOCK_MONOTONIC less the kernel's */
};

/* The module's own, which hides nothing. */
extern const struct ktally_scope ktally_everyone;

void ktally_scope_init(struct ktally_scope *scope);
int ktally_scope_set_root(struct ktally_scope *scope, pid_t pid, char *why);
bool ktally_scope_has_counter(const struct ktally_scope *scope, u32 counter_flags);
bool ktally_scope_has_process(const struct ktally_scope *scope, kuid_t uid, struct pid *process);

/* Leaves the tree aside, so it is legal in any context. */
static inline bool ktally_scope_has_user(const struct ktally_scope *scope, kuid_t uid)
{
	return scope->privileged || ktally_is_driver(uid) || uid_eq(uid, scope->uid);
}

#endif
