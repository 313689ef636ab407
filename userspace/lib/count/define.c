// SPDX-License-Identifier: MIT
/* Changing the directory, without providing a counter. */
#include <stdlib.h>

#include "count.h"

struct ktally_define ktally_define_request(const struct ktally_counter_info *info)
{
	return (struct ktally_define){
		.req.size = sizeof(struct ktally_define),
		.key = (uintptr_t)info->key,
		.category = (uintptr_t)info->category,
		.device = (uintptr_t)info->device,
		.set = (uintptr_t)info->set,
		.name = (uintptr_t)info->name,
		.units = (uintptr_t)info->units,
		.description = (uintptr_t)info->description,
		.kind = info->kind,
		.interpolation = info->interpolation,
		.numerator = info->multiplier.numerator,
		.denominator = info->multiplier.denominator,
		.cores = info->cores,
	};
}

int ktally_define_sized(int fd, const struct ktally_counter_info *info, uint32_t *id, size_t size)
{
	struct ktally_counter_info copy;
	struct ktally_define request;

	if (ktally_copy_struct(&copy, sizeof(copy), info, size))
		return -1;
	request = ktally_define_request(&copy);
	if (ktally_request(fd, KTALLY_IOC_DEFINE, &request.req, sizeof(request)))
		return -1;
	if (id)
		*id = request.id;
	return 0;
}

int (ktally_define)(int fd, const struct ktally_counter_info *info, uint32_t *id)
{
	return ktally_define_sized(fd, info, id, KTALLY_FIRST_INFO_SIZE);
}

int ktally_define_group(int fd, enum ktally_group_type type, const char *name, uint32_t size)
{
	struct ktally_define_group request = {
		.name = (uintptr_t)name, .type = type, .size = size
	};

	return ktally_request(fd, KTALLY_IOC_DEFINE_GROUP, &request.req, sizeof(request));
}

int ktally_update(int fd, uint32_t id, uint32_t flags, int64_t *value)
{
	struct ktally_update request = { .req.flags = flags, .value = *value, .id = id };

	if (ktally_request(fd, KTALLY_IOC_UPDATE, &request.req, sizeof(request)))
		return -1;
	*value = request.value;
	return 0;
}

int ktally_prune(int fd, const char *const *patterns, size_t count, uint32_t *pruned,
		 uint32_t *in_use)
{
	struct ktally_prune request = { 0 };
	char *packed = ktally_pack_patterns(patterns, count, &request.patterns_size);
	int ret;

	if (!packed)
		return -1;
	request.patterns = (uintptr_t)packed;
	ret = ktally_request(fd, KTALLY_IOC_PRUNE, &request.req, sizeof(request));
	free(packed);
	*pruned = request.pruned;
	*in_use = request.in_use;
	return ret;
}
