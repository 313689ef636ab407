/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KTALLY_GROUP_H
#define KTALLY_GROUP_H

#include "core.h"

struct ktally_group;

struct ktally_group *ktally_group_get(enum ktally_group_type type, const char *name, u32 cores,
				      kuid_t uid, char *why);
void ktally_group_put(struct ktally_group *group);
int ktally_group_declare(u32 type, const char *name, u32 size, kuid_t uid, char *why);
void ktally_groups_prune(void);
u32 ktally_groups_count(enum ktally_group_type type);
size_t ktally_groups_encode(unsigned long *next, struct ktally_record_group *record);

#endif
