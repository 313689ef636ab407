// SPDX-License-Identifier: GPL-2.0
/* Counters for drivers. */
#include <linux/device.h>
#include <linux/export.h>

#include "counter.h"

#define to_share(counter) container_of(counter, struct ktally_share, kernel)

static struct ktally_counter *provide_counter(struct ktally_definition *want, char *why)
{
	struct ktally_definition *definition;
	struct ktally_provider *provider;
	int err;

	provider = ktally_provider_create(KTALLY_DRIVER_UID, want->info.category, why);
	if (IS_ERR(provider))
		return ERR_CAST(provider);
	mutex_lock(&ktally_lock);
	definition = ktally_directory_stage(want, why);
	err = PTR_ERR_OR_ZERO(definition) ?:
	      ktally_provider_join(provider, definition->instances, definition->info.cores, why);
	ktally_directory_conclude(err);
	mutex_unlock(&ktally_lock);
	if (err) {
		ktally_provider_leave(provider);
		return ERR_PTR(err);
	}
	ktally_files_wait(ktally_files_ticket());
	return &ktally_provider_find(provider, definition->instances[0].id)->kernel;
}

struct ktally_counter *ktally_counter_register(const struct ktally_counter_info *info)
{
	char why[KTALLY_WHY_SIZE] = "out of memory";
	struct ktally_definition *want;
	struct ktally_counter *counter;

	want = ktally_definition_create(info, KTALLY_INLINE, KTALLY_DRIVER_UID, why);
	counter = IS_ERR(want) ? ERR_CAST(want) : provide_counter(want, why);
	ktally_definition_put(want);
	if (IS_ERR(counter))
		pr_err("%ps cannot register a counter: %s\n", (void *)_RET_IP_, why);
	return counter;
}
EXPORT_SYMBOL_GPL(ktally_counter_register);

void ktally_counter_unregister(struct ktally_counter *counter)
{
	if (!IS_ERR_OR_NULL(counter))
		ktally_provider_leave(to_share(counter)->provider);
}
EXPORT_SYMBOL_GPL(ktally_counter_unregister);

static void release_counter(void *counter)
{
	ktally_counter_unregister(counter);
}

struct ktally_counter *devm_ktally_counter_register(struct device *dev,
						    const struct ktally_counter_info *info)
{
	struct ktally_counter *counter = ktally_counter_register(info);

	if (IS_ERR(counter))
		return counter;
	return ERR_PTR(devm_add_action_or_reset(dev, release_counter, counter)) ?: counter;
}
EXPORT_SYMBOL_GPL(devm_ktally_counter_register);

int ktally_group_register(enum ktally_group_type type, const char *name, u32 size)
{
	char why[KTALLY_WHY_SIZE] = "out of memory";
	struct ktally_backend_group declaration = { type, name, size };
	int err = ktally_group_declare(&declaration, KTALLY_DRIVER_UID, why);

	if (err)
		pr_err("%ps cannot register a group: %s\n", (void *)_RET_IP_, why);
	return err;
}
EXPORT_SYMBOL_GPL(ktally_group_register);

struct ktally_counter *ktally_counter_core(struct ktally_counter *counter, u32 core)
{
	const struct ktally_definition *definition;
	struct ktally_share *share;

	if (IS_ERR_OR_NULL(counter))
		return NULL;
	share = to_share(counter);
	definition = share->instance->definition;
	if (core >= definition->info.cores)
		return NULL;
	return &ktally_provider_find(share->provider, definition->instances[core].id)->kernel;
}
EXPORT_SYMBOL_GPL(ktally_counter_core);

void ktally_set(struct ktally_counter *counter, s64 value)
{
	if (!IS_ERR_OR_NULL(counter))
		ktally_share_set(to_share(counter), value);
}
EXPORT_SYMBOL_GPL(ktally_set);

s64 ktally_read(const struct ktally_counter *counter)
{
	return IS_ERR_OR_NULL(counter) ? 0 : ktally_share_read(to_share(counter));
}
EXPORT_SYMBOL_GPL(ktally_read);
