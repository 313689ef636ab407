/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * What makes a definition valid, and two of them equal. The module and the
 * library both compile this, so a program gets the same answers with the module
 * and without. Each has its own struct ktally_counter_info with these fields.
 */
#ifndef KTALLY_COMMON_DEFINITION_H
#define KTALLY_COMMON_DEFINITION_H

#ifndef __KERNEL__
#include <stddef.h>
#include <ktally.h>
#endif
#include "key.h"

#define KTALLY_TEXT_FIELD(member, limit, is_optional) {				\
	.name = #member, .size = (limit), .optional = (is_optional),		\
	.offset = offsetof(struct ktally_counter_info, member)			\
}

/* In the order of a counter record's text. */
static const struct ktally_text_field {
	const char *name;
	size_t offset;
	size_t size;
	bool optional;	/* leaving it out agrees with any value */
} ktally_text_fields[] = {
	KTALLY_TEXT_FIELD(key, KTALLY_KEY_SIZE, false),
	KTALLY_TEXT_FIELD(category, KTALLY_NAME_SIZE, false),
	KTALLY_TEXT_FIELD(device, KTALLY_NAME_SIZE, false),
	KTALLY_TEXT_FIELD(set, KTALLY_NAME_SIZE, false),
	KTALLY_TEXT_FIELD(name, KTALLY_NAME_SIZE, false),
	KTALLY_TEXT_FIELD(units, KTALLY_NAME_SIZE, true),
	KTALLY_TEXT_FIELD(description, KTALLY_DESCRIPTION_SIZE, true),
};

#define KTALLY_NR_TEXT_FIELDS (sizeof(ktally_text_fields) / sizeof(struct ktally_text_field))

#define KTALLY_BUILTIN(label, unit, text) \
	{ .category = "ArmNN_Runtime", .name = (label), .units = (unit), .description = (text) }

/* By id, and in Arm NN's words, since gatord drops a counter that has two descriptions. */
static const struct ktally_counter_info ktally_builtins[KTALLY_NR_BUILTINS] = {
	KTALLY_BUILTIN("Network loads", "networks", "The number of networks loaded at runtime"),
	KTALLY_BUILTIN("Network unloads", "networks", "The number of networks unloaded at runtime"),
	KTALLY_BUILTIN("Backends registered", "backends", "The number of registered backends"),
	KTALLY_BUILTIN("Backends unregistered", "backends", "The number of unregistered backends"),
	KTALLY_BUILTIN("Inferences run", "inferences", "The number of inferences run"),
};

static inline const struct ktally_counter_info *ktally_builtin(enum ktally_builtin_id id)
{
	return &ktally_builtins[id];
}

static inline const char *ktally_text_get(const struct ktally_counter_info *info, size_t field)
{
	return *(const char *const *)((const char *)info + ktally_text_fields[field].offset);
}

static inline void ktally_text_set(struct ktally_counter_info *info, size_t field,
				   const char *text)
{
	*(const char **)((char *)info + ktally_text_fields[field].offset) = text;
}

/* Bytes that ktally_definition_init() needs: each string, and a derived key. */
static inline size_t ktally_definition_size(const struct ktally_counter_info *raw)
{
	const char *key = raw->key;
	size_t size = ktally_text_core(&key) ? 0 : KTALLY_KEY_SIZE;

	for (size_t i = 0; i < KTALLY_NR_TEXT_FIELDS; i++) {
		const char *text = ktally_text_get(raw, i);

		size += ktally_text_core(&text) + 1;
	}
	return size;
}

static inline int ktally_definition_numbers(struct ktally_counter_info *info, char *why)
{
	struct ktally_fraction *multiplier = &info->multiplier;

	if ((unsigned int)info->kind > KTALLY_GAUGE)
		return ktally_refuse(why, EINVAL, "the kind %u is neither counter nor gauge",
				     info->kind);
	if ((unsigned int)info->interpolation > KTALLY_STEP)
		return ktally_refuse(why, EINVAL, "the interpolation %u is neither linear nor step",
				     info->interpolation);
	if (info->cores > KTALLY_MAX_CORES)
		return ktally_refuse(why, ERANGE, "%u cores are more than the limit of %u",
				     info->cores, KTALLY_MAX_CORES);
	if (!multiplier->numerator && multiplier->denominator)
		return ktally_refuse(why, EINVAL, "the multiplier is zero");

	if (!multiplier->numerator)
		multiplier->numerator = 1;
	if (!multiplier->denominator)
		multiplier->denominator = 1;
	if (!info->cores)
		info->cores = 1;
	return 0;
}

static inline int ktally_definition_key(struct ktally_counter_info *info, char *room, char *why)
{
	const char *fault;

	if (!*info->key) {
		ktally_key_derive(room, info->category, info->device, info->name);
		info->key = room;
	}
	fault = ktally_key_fault(info->key);
	return fault ? ktally_refuse(why, EINVAL, "the key \"%.255s\" %s", info->key, fault) : 0;
}

/* Check @raw and make @info its clean copy, with defaults and a key, its strings in @room. */
static inline int ktally_definition_init(struct ktally_counter_info *info, char *room,
					 const struct ktally_counter_info *raw, char *why)
{
	int err;

	*info = *raw;
	for (size_t i = 0; i < KTALLY_NR_TEXT_FIELDS; i++) {
		const struct ktally_text_field *field = &ktally_text_fields[i];
		const char *text = room;

		room = ktally_text_trim(room, ktally_text_get(raw, i));
		ktally_text_set(info, i, text);
		err = ktally_text_check(field->name, text, field->size,
					field->size == KTALLY_DESCRIPTION_SIZE, why);
		if (err)
			return err;
	}
	if (!*info->category)
		return ktally_refuse(why, EINVAL, "the category is empty");
	if (!*info->name)
		return ktally_refuse(why, EINVAL, "the name is empty");
	err = ktally_definition_numbers(info, why);
	return err ? err : ktally_definition_key(info, room, why);
}

/* Whether the clean definition @want may join @have, which holds its key. */
static inline int ktally_definition_agree(const struct ktally_counter_info *have,
					  const struct ktally_counter_info *want, char *why)
{
	const struct ktally_fraction *a = &have->multiplier, *b = &want->multiplier;

	/* The key comes last: a different name says more about the clash. */
	for (size_t n = 1; n <= KTALLY_NR_TEXT_FIELDS; n++) {
		size_t i = n % KTALLY_NR_TEXT_FIELDS;
		const char *old = ktally_text_get(have, i), *text = ktally_text_get(want, i);

		if (ktally_text_fields[i].optional && (!*old || !*text))
			continue;
		if (strcmp(old, text) != 0)
			return ktally_refuse(why, EEXIST,
					     "%.190s is already defined with the %s \"%.200s\"%s",
					     want->key, ktally_text_fields[i].name, old,
					     ktally_text_fields[i].optional ? "" :
					     "; pass another key");
	}
	if (have->kind != want->kind)
		return ktally_refuse(why, EEXIST, "%.190s is already defined with the kind %s",
				     want->key, have->kind == KTALLY_GAUGE ? "gauge" : "counter");
	if (have->interpolation != want->interpolation)
		return ktally_refuse(why, EEXIST,
				     "%.190s is already defined with the interpolation %s",
				     want->key,
				     have->interpolation == KTALLY_STEP ? "step" : "linear");
	if ((__s64)a->numerator * b->denominator != (__s64)b->numerator * a->denominator)
		return ktally_refuse(why, EEXIST,
				     "%.190s is already defined with the multiplier %d/%u",
				     want->key, a->numerator, a->denominator);
	if (have->cores != want->cores)
		return ktally_refuse(why, EEXIST, "%.190s is already defined with cores = %u",
				     want->key, have->cores);
	return 0;
}

#endif
