/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KTALLY_DIRECTORY_H
#define KTALLY_DIRECTORY_H

#include <linux/wait.h>

#include "definition.h"
#include "pattern.h"
#include "scope.h"

#define KTALLY_MAX_ID S32_MAX

extern wait_queue_head_t ktally_directory_wait;

int ktally_directory_init(void);
void ktally_directory_exit(void);

/*
 * Stage any number of definitions, and then, before unlocking, conclude: keep them
 * if @err is 0, and otherwise drop them unseen. It returns @err.
 */
struct ktally_definition *ktally_directory_stage(const struct ktally_counter_info *info,
						 enum ktally_source source, kuid_t uid, char *why);
int ktally_directory_conclude(int err);

void ktally_directory_prune(const struct ktally_patterns *patterns, const struct ktally_scope *user,
			    u32 *pruned, u32 *in_use);

struct ktally_instance *ktally_directory_find_key(const char *key,
						  const struct ktally_scope *scope, char *why);
struct ktally_instance *ktally_directory_find_id(u32 id, const struct ktally_scope *scope,
						 char *why);
struct ktally_instance *ktally_directory_next(unsigned long *id, const struct ktally_scope *scope);
u32 ktally_directory_count(const struct ktally_scope *scope);

u32 ktally_directory_hash(const char *text);
void ktally_directory_changed(void);
u64 ktally_directory_generation(void);

#endif
