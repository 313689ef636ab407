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
};

void ktally_scope_init(struct ktally_scope *scope);
int ktally_scope_set_root(struct ktally_scope *scope, pid_t pid, char *why);
bool ktally_scope_has_counter(const struct ktally_scope *scope, u32 counter_flags);
bool ktally_scope_has(const struct ktally_scope *scope, kuid_t uid, struct pid *process);

#endif
