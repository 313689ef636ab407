/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KTALLY_QUOTA_H
#define KTALLY_QUOTA_H

#include <linux/seq_file.h>

#include "core.h"

#define KTALLY_MAX_CAPTURES 256

enum ktally_resource {
	KTALLY_QUOTA_COUNTERS,
	KTALLY_QUOTA_GROUPS,
	KTALLY_QUOTA_PROVIDERS,
	KTALLY_QUOTA_SHARES,
	KTALLY_QUOTA_BACKENDS,
	KTALLY_QUOTA_THREADS,
	KTALLY_QUOTA_CAPTURES,
	KTALLY_QUOTA_PROVIDER_KIB,
	KTALLY_QUOTA_OBJECT_KIB,
	KTALLY_QUOTA_CAPTURE_KIB,
	KTALLY_NR_RESOURCES
};

int ktally_quota_charge(kuid_t uid, enum ktally_resource resource, u32 amount, char *why);
void ktally_quota_uncharge(kuid_t uid, enum ktally_resource resource, u32 amount);

/* Move the charge for something that grows and shrinks from *@charged to @amount. */
int ktally_quota_resize(kuid_t uid, enum ktally_resource resource, u32 *charged, u32 amount,
			char *why);

int ktally_quotas_check(kuid_t uid, char *why);
void ktally_quotas_show(struct seq_file *file);
void ktally_quotas_exit(void);

#endif
