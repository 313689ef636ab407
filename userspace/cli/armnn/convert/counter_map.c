// SPDX-License-Identifier: GPL-2.0
#include <search.h>
#include <stdlib.h>

#include <common/definition.h>

#include "armnn/convert/counter_map.h"
#include "armnn/protocol/directory.h"
#include "armnn/protocol/sanitize.h"
#include "directory/definition.h"
#include "util/allocate.h"
#include "util/message.h"
#include "util/order.h"

#define MAX_KEY_ATTEMPTS 100

enum uid_state {
	UID_UNKNOWN,
	UID_LEFT_OUT,
	UID_DELTA,
	UID_LEVEL,
};

struct mirror {
	struct sink *sink;
	void *ids_in_use;	/* a tree of pointers into @ids, while a directory is taken */
	uint8_t states[NR_UIDS];
	uint32_t ids[NR_UIDS];
	struct change changes[NR_UIDS];
	uint16_t selection[NR_UIDS];
};

struct mirror *mirror_new(struct sink *sink)
{
	struct mirror *mirror = allocated(calloc(1, sizeof(*mirror)));

	mirror->sink = sink;
	return mirror;
}

void mirror_free(struct mirror *mirror)
{
	free(mirror);
}

static char *group_name(const struct wire_group *group)
{
	return group ? fit_text(group->name, KTALLY_NAME_SIZE, "unnamed") : allocated(strdup(""));
}

/* Arm NN words the built-in counters in its own way. */
static const char *description_for(const struct wire_counter *counter)
{
	for (int id = 0; id < KTALLY_NR_BUILTINS; id++) {
		const struct ktally_counter_info *builtin = &ktally_builtins[id];

		if (!strcmp(counter->groups[KTALLY_GROUP_CATEGORY]->name, builtin->category) &&
		    !strcmp(counter->name, builtin->name))
			return builtin->description;
	}
	return counter->description;
}

static struct ktally_counter_info fit_counter(const struct sink *sink,
					      const struct wire_counter *counter)
{
	struct ktally_counter_info info = {
		.category = group_name(counter->groups[KTALLY_GROUP_CATEGORY]),
		.device = group_name(counter->groups[KTALLY_GROUP_DEVICE]),
		.set = group_name(counter->groups[KTALLY_GROUP_SET]),
		.name = fit_text(counter->name, KTALLY_NAME_SIZE, "unnamed"),
		.units = fit_text(counter->units, KTALLY_NAME_SIZE, ""),
		.description = fit_text(description_for(counter), KTALLY_DESCRIPTION_SIZE, ""),
		.kind = counter->absolute ? KTALLY_GAUGE : KTALLY_COUNTER,
		.interpolation = counter->step ? KTALLY_STEP : KTALLY_LINEAR,
		.cores = counter->last_uid - counter->uid + 1,
	};

	if (!fit_fraction(counter->multiplier, &info.multiplier))
		complain("%s: \"%s\" is shown unscaled, as its multiplier of %g fits no fraction",
			 sink->name, info.name, counter->multiplier);
	return info;
}

/* Two clients that differ only in a description still mean the same counter. */
static int define(struct mirror *mirror, struct ktally_counter_info info, uint32_t *id, char *why)
{
	struct sink *sink = mirror->sink;
	int err = sink->define(sink, &info, id, why);

	info.description = "";
	if (err == -EEXIST)
		err = sink->define(sink, &info, id, why);
	if (!err && *(uint32_t **)allocated(tsearch(id, &mirror->ids_in_use, compare_uint32)) != id)
		return ktally_refuse(why, EEXIST, "the client has two counters of that name");
	return err;
}

static bool define_under_free_key(struct mirror *mirror, struct ktally_counter_info *info,
				  uint32_t *id)
{
	char why[KTALLY_WHY_SIZE];
	unsigned int attempt = 0;
	int err;

	do {
		free((char *)info->key);
		info->key = fit_key(info, ++attempt);
		err = define(mirror, *info, id, why);
	} while ((err == -EEXIST || err == -EPERM) && attempt < MAX_KEY_ATTEMPTS);

	if (err)
		complain("%s: \"%s\" is left out: %s", mirror->sink->name, info->name, why);
	else if (attempt > 1)
		complain("%s: \"%s\" is counted as %s, since another counter has its usual key",
			 mirror->sink->name, info->name, info->key);
	return !err;
}

static void take_counter(struct mirror *mirror, const struct wire_counter *counter)
{
	struct ktally_counter_info info = fit_counter(mirror->sink, counter);
	enum uid_state state = counter->absolute ? UID_LEVEL : UID_DELTA;

	if (!define_under_free_key(mirror, &info, &mirror->ids[counter->uid]))
		state = UID_LEFT_OUT;
	for (uint32_t core = 0; core < info.cores; core++) {
		mirror->states[counter->uid + core] = state;
		mirror->ids[counter->uid + core] = mirror->ids[counter->uid] + core;
	}
	definition_free_text(&info);
}

static void define_groups(struct sink *sink, const struct directory *directory)
{
	for (int type = 0; type < KTALLY_NR_GROUP_TYPES; type++) {
		for (size_t i = 0; i < directory->nr_groups[type]; i++) {
			char *name = group_name(&directory->groups[type][i]);

			sink->define_group(sink, type, name, directory->groups[type][i].size);
			free(name);
		}
	}
}

static void select_all(struct mirror *mirror)
{
	size_t count = 0;

	for (uint32_t uid = 0; uid < NR_UIDS; uid++)
		if (mirror->states[uid] >= UID_DELTA)
			mirror->selection[count++] = uid;
	mirror->sink->select(mirror->sink, mirror->selection, count);
}

static void replace_directory(struct mirror *mirror, const struct directory *directory)
{
	memset(mirror->states, UID_UNKNOWN, sizeof(mirror->states));
	for (size_t i = 0; i < directory->nr_counters; i++)
		take_counter(mirror, &directory->counters[i]);
	tdestroy(mirror->ids_in_use, free_nothing);
	mirror->ids_in_use = NULL;
	if (mirror->sink->select)
		select_all(mirror);
	/* After the counters, which Arm NN lets have more cores than their device. */
	if (mirror->sink->define_group)
		define_groups(mirror->sink, directory);
}

const char *mirror_take_directory(struct mirror *mirror, const struct packet *packet)
{
	struct directory directory;
	const char *fault = decode_directory(packet->body, &directory);

	if (!fault)
		replace_directory(mirror, &directory);
	directory_free(&directory);
	return fault;
}

const char *mirror_take_sample(struct mirror *mirror, const struct packet *packet)
{
	struct cursor readings;
	struct sample sample;
	const char *fault = decode_sample(packet, &sample, &readings);
	size_t count = 0;

	if (fault)
		return fault;
	while (readings.left) {
		struct reading reading = take_reading(&readings);
		enum uid_state state = mirror->states[reading.uid];

		if (count == NR_UIDS)
			return "a sample has more values than there are UIDs";
		if (state == UID_UNKNOWN)
			fault = "a sample has a value for a UID that no directory lists";
		else if (state != UID_LEFT_OUT)
			mirror->changes[count++] = (struct change){
				mirror->ids[reading.uid], reading.value, state == UID_LEVEL
			};
	}
	if (count)
		mirror->sink->sample(mirror->sink, sample.time, mirror->changes, count);
	return fault;
}
