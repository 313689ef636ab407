/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KTALLY_GROUP_H
#define KTALLY_GROUP_H

#include "definition.h"
#include "scope.h"

struct ktally_group *ktally_group_get(enum ktally_group_type type, const char *name,
				      const struct ktally_definition *member, char *why);
void ktally_group_fit(struct ktally_group *group, const struct ktally_definition *member,
		      bool keep);
void ktally_group_put(struct ktally_group *group, const struct ktally_definition *member);

struct ktally_group *ktally_group_prepare(const struct ktally_backend_group *declaration,
					  kuid_t uid, char *why);
void ktally_group_conclude(struct ktally_group *group, u32 size, kuid_t uid, bool keep);
int ktally_group_declare(const struct ktally_backend_group *declaration, kuid_t uid, char *why);

void ktally_groups_prune(const struct ktally_scope *user);
void ktally_groups_exit(void);
u32 ktally_groups_count(enum ktally_group_type type, const struct ktally_scope *scope);
size_t ktally_groups_encode(u64 *next, const struct ktally_scope *scope,
			    struct ktally_record_group *record);

#endif
