// SPDX-License-Identifier: GPL-2.0
/* Definitions of counters, and their form as records. */
#include <linux/slab.h>

#include <common/definition.h>

#include "counter.h"
#include "definition.h"

static_assert(sizeof(struct ktally_record_counter) + KTALLY_KEY_SIZE + 5 * KTALLY_NAME_SIZE +
	      KTALLY_DESCRIPTION_SIZE <= KTALLY_MAX_RECORD_SIZE);

/* Make @info the clean copy of @raw, and return the memory that holds its strings. */
static char *copy_info(struct ktally_counter_info *info, const struct ktally_counter_info *raw,
		       char *why)
{
	char *text = kmalloc(ktally_definition_size(raw), GFP_KERNEL_ACCOUNT);
	int err;

	if (!text)
		return ERR_PTR(-ENOMEM);
	err = ktally_definition_init(info, text, raw, why);
	if (err) {
		kfree(text);
		return ERR_PTR(err);
	}
	return text;
}

static void release(struct kref *ref)
{
	struct ktally_definition *definition = container_of(ref, struct ktally_definition, ref);

	for (u32 core = 0; core < definition->info.cores; core++) {
		struct ktally_instance *instance = &definition->instances[core];

		ktally_counter_close_accounts(instance);
		kfree(instance->key);
	}
	kfree(definition->text);
	kvfree(definition);
}

void ktally_definition_put(struct ktally_definition *definition)
{
	lockdep_assert_held(&ktally_lock);
	kref_put(&definition->ref, release);
}

static int init_instances(struct ktally_definition *definition)
{
	const struct ktally_counter_info *info = &definition->info;
	char key[KTALLY_KEY_SIZE];
	int err = 0;

	for (u32 core = 0; core < info->cores; core++) {
		struct ktally_instance *instance = &definition->instances[core];

		INIT_LIST_HEAD(&instance->shares);
		INIT_LIST_HEAD(&instance->accounts);
		INIT_LIST_HEAD(&instance->views);
		INIT_LIST_HEAD(&instance->bindings);
		instance->definition = definition;
		ktally_key_of_core(key, info->key, core, info->cores);
		instance->key = kstrdup(key, GFP_KERNEL_ACCOUNT);
		if (!instance->key)
			err = -ENOMEM;
	}
	return err;
}

/* A checked definition that is not yet in the directory. */
struct ktally_definition *ktally_definition_create(const struct ktally_counter_info *raw,
						   enum ktally_source source, kuid_t owner,
						   char *why)
{
	struct ktally_definition *definition;
	struct ktally_counter_info info;
	char *text = copy_info(&info, raw, why);

	if (IS_ERR(text))
		return ERR_CAST(text);
	definition = kvzalloc(struct_size(definition, instances, info.cores), KTALLY_GFP_LARGE);
	if (!definition) {
		kfree(text);
		return ERR_PTR(-ENOMEM);
	}
	kref_init(&definition->ref);
	definition->info = info;
	definition->text = text;
	definition->owner = owner;
	definition->flags = source;
	INIT_LIST_HEAD(&definition->staged);
	if (ktally_is_driver(owner))
		definition->flags |= KTALLY_COUNTER_DRIVER |
				     (info.public ? KTALLY_COUNTER_PUBLIC : 0);
	if (init_instances(definition)) {
		ktally_definition_put(definition);
		return ERR_PTR(-ENOMEM);
	}
	return definition;
}

struct ktally_definition *ktally_definition_create_builtin(enum ktally_builtin_id id, char *why)
{
	struct ktally_definition *definition;

	definition = ktally_definition_create(ktally_builtin(id), KTALLY_INLINE,
					      KTALLY_DRIVER_UID, why);
	/* The kernel owns it, processes share it, and all see what a driver adds to it. */
	if (!IS_ERR(definition)) {
		definition->flags = 0;
		definition->info.public = true;
	}
	return definition;
}

const char *ktally_definition_source(const struct ktally_definition *definition)
{
	if (definition->flags & KTALLY_COUNTER_POLLED)
		return "polled";
	return definition->flags & KTALLY_COUNTER_PUSHED ? "pushed" : "inline";
}

int ktally_definition_may_join(const struct ktally_definition *have,
			       const struct ktally_definition *want, char *why)
{
	int err = ktally_definition_agree(&have->info, &want->info, why);

	if (err)
		return err;
	if ((have->flags ^ want->flags) & KTALLY_COUNTER_REPORTED)
		return ktally_refuse(why, EEXIST, "%s is already defined with the source %s",
				     have->info.key, ktally_definition_source(have));
	if (ktally_is_driver(want->owner) && have->info.public != want->info.public)
		return ktally_refuse(why, EEXIST, "%s is already defined with public = %d",
				     have->info.key, have->info.public);
	return 0;
}

/* Check that @want may join @have. Return 1 if it supplied text that @have lacked. */
int ktally_definition_merge(struct ktally_definition *have, const struct ktally_definition *want,
			    char *why)
{
	struct ktally_counter_info raw = have->info, info;
	bool amended = false;
	char *text;
	int err;

	lockdep_assert_held(&ktally_lock);
	err = ktally_definition_may_join(have, want, why);
	if (err)
		return err;

	for (size_t i = 0; i < KTALLY_NR_TEXT_FIELDS; i++) {
		if (!*ktally_text_get(&raw, i) && *ktally_text_get(&want->info, i)) {
			ktally_text_set(&raw, i, ktally_text_get(&want->info, i));
			amended = true;
		}
	}
	if (!amended)
		return 0;
	text = copy_info(&info, &raw, why);
	if (IS_ERR(text))
		return PTR_ERR(text);
	for (size_t i = 0; i < KTALLY_NR_TEXT_FIELDS; i++)
		ktally_text_set(&have->info, i, ktally_text_get(&info, i));
	kfree(have->text);
	have->text = text;
	return 1;
}

static const char *record_text(const struct ktally_instance *instance, size_t field)
{
	return field ? ktally_text_get(&instance->definition->info, field) : instance->key;
}

size_t ktally_instance_record_size(const struct ktally_instance *instance)
{
	size_t size = sizeof(struct ktally_record_counter);

	lockdep_assert_held(&ktally_lock);
	for (size_t i = 0; i < KTALLY_NR_TEXT_FIELDS; i++)
		size += strlen(record_text(instance, i)) + 1;
	return ALIGN(size, KTALLY_RECORD_ALIGN);
}

size_t ktally_instance_encode(const struct ktally_instance *instance, u64 time,
			      const struct ktally_value *value,
			      struct ktally_record_counter *record)
{
	const struct ktally_definition *definition = instance->definition;
	size_t size = ktally_instance_record_size(instance);
	char *out = record->text;

	*record = (struct ktally_record_counter){
		.head.size = size,
		.head.type = KTALLY_RECORD_COUNTER,
		.head.flags = definition->flags |
			      (value->flags & KTALLY_VALUE_STALE ? KTALLY_COUNTER_STALE : 0) |
			      (value->flags & KTALLY_VALUE_ABSENT ? KTALLY_COUNTER_ABSENT : 0),
		.head.time = time,
		.value = value->value,
		.id = instance->id,
		.core = instance - definition->instances,
		.cores = definition->info.cores,
		.numerator = definition->info.multiplier.numerator,
		.denominator = definition->info.multiplier.denominator,
		.kind = definition->info.kind,
		.interpolation = definition->info.interpolation,
		.text_offset = sizeof(*record),
	};
	memset(out, 0, size - sizeof(*record));
	for (size_t i = 0; i < KTALLY_NR_TEXT_FIELDS; i++) {
		const char *text = record_text(instance, i);
		size_t len = strlen(text);

		memcpy(out, text, len);
		out += len + 1;
	}
	return size;
}
