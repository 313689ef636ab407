// SPDX-License-Identifier: MIT
/* Querying and managing the directory. */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/param.h>

#include <common/definition.h>
#include <ktally/directory.h>

#include <lib/core/request.h>

int ktally_open(void)
{
	int fd = open(KTALLY_DEVICE, O_RDWR | O_CLOEXEC);

	if (fd >= 0)
		return fd;
	if (errno == ENOENT || errno == ENODEV || errno == ENXIO)
		return ktally_fail(errno, "cannot open %s: %s", KTALLY_DEVICE,
				   "the module is not loaded; modprobe ktally, or insmod ktally.ko");
	if (errno == EACCES || errno == EPERM)
		return ktally_fail(errno, "no permission to open %s; %s", KTALLY_DEVICE,
				   "run as root, or install the udev rule and join the group ktally");
	return ktally_fail_errno("open " KTALLY_DEVICE);
}

int ktally_get_info(int fd, struct ktally_info *info)
{
	*info = (struct ktally_info){ 0 };
	if (ktally_request(fd, KTALLY_IOC_INFO, &info->req, sizeof(*info)))
		return -1;
	if (info->abi_version != KTALLY_ABI_VERSION)
		return ktally_fail(EPROTO, "the module has ABI version %u, and the library %u",
				   info->abi_version, KTALLY_ABI_VERSION);
	return 0;
}

int ktally_entry_decode(const struct ktally_record *record, struct ktally_entry *entry)
{
	const struct ktally_record_counter *counter = (const void *)record;
	const char *end = (const char *)record + record->size, *text;

	if (record->type != KTALLY_RECORD_COUNTER || record->size < sizeof(*counter) ||
	    counter->text_offset < sizeof(*counter) || counter->text_offset > record->size ||
	    counter->core >= counter->cores || counter->cores > KTALLY_MAX_CORES ||
	    !counter->denominator || counter->kind > KTALLY_GAUGE ||
	    counter->interpolation > KTALLY_STEP)
		return ktally_fail(EBADMSG, "a counter's record is damaged");

	*entry = (struct ktally_entry){
		.info.kind = counter->kind,
		.info.interpolation = counter->interpolation,
		.info.multiplier = { counter->numerator, counter->denominator },
		.info.cores = counter->cores,
		.id = counter->id,
		.core = counter->core,
		.flags = record->flags,
		.time = record->time,
		.value = counter->value,
	};
	text = (const char *)record + counter->text_offset;
	for (size_t i = 0; i < KTALLY_NR_TEXT_FIELDS; i++) {
		ktally_text_set(&entry->info, i, text);
		text = memchr(text, '\0', MIN((size_t)(end - text), ktally_text_fields[i].size));
		if (!text)
			return ktally_fail(EBADMSG, "a counter's record lacks its %s",
					   ktally_text_fields[i].name);
		text++;
	}
	return 0;
}

static struct ktally_entry *lookup(int fd, struct ktally_lookup *request)
{
	struct {
		struct ktally_entry entry;
		union {
			struct ktally_record head;
			char bytes[KTALLY_MAX_RECORD_SIZE];
		} record;
	} *found = calloc(1, sizeof(*found));

	if (!found) {
		ktally_fail_errno("make room for a definition");
		return NULL;
	}
	request->record = (uintptr_t)&found->record;
	if (!ktally_request(fd, KTALLY_IOC_LOOKUP, &request->req, sizeof(*request)) &&
	    !ktally_entry_decode(&found->record.head, &found->entry))
		return &found->entry;
	free(found);
	return NULL;
}

struct ktally_entry *ktally_lookup(int fd, const char *key)
{
	return lookup(fd, &(struct ktally_lookup){ .key = (uintptr_t)(key ? key : "") });
}

struct ktally_entry *ktally_lookup_id(int fd, uint32_t id)
{
	return lookup(fd, &(struct ktally_lookup){ .id = id });
}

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

int ktally_define(int fd, const struct ktally_counter_info *info, uint32_t *id)
{
	struct ktally_define request = ktally_define_request(info);

	if (ktally_request(fd, KTALLY_IOC_DEFINE, &request.req, sizeof(request)))
		return -1;
	if (id)
		*id = request.id;
	return 0;
}

int ktally_define_group(int fd, enum ktally_group_type type, const char *name, uint32_t size)
{
	struct ktally_define_group request = {
		.name = (uintptr_t)name, .type = type, .size = size
	};

	return ktally_request(fd, KTALLY_IOC_DEFINE_GROUP, &request.req, sizeof(request));
}

int ktally_read_totals(int fd, struct ktally_value *values, uint32_t count)
{
	struct ktally_read request = { .values = (uintptr_t)values, .count = count };

	return ktally_request(fd, KTALLY_IOC_READ, &request.req, sizeof(request));
}

int ktally_update(int fd, uint32_t id, uint32_t flags, int64_t *value)
{
	struct ktally_update request = { .req.flags = flags, .value = *value, .id = id };

	if (ktally_request(fd, KTALLY_IOC_UPDATE, &request.req, sizeof(request)))
		return -1;
	*value = request.value;
	return 0;
}

int ktally_cursor_init(struct ktally_cursor *cursor, int fd, const char *key)
{
	struct ktally_entry *entry = ktally_lookup(fd, key);

	if (!entry)
		return -1;
	*cursor = (struct ktally_cursor){ fd, { .id = entry->id } };
	free(entry);
	/* A look-up polls no backend, so its value would put old counts into the first delta. */
	return ktally_read_totals(fd, &cursor->last, 1);
}

int ktally_cursor_delta(struct ktally_cursor *cursor, int64_t *delta)
{
	const uint32_t never_read = KTALLY_VALUE_ABSENT | KTALLY_VALUE_STALE;
	struct ktally_value now = cursor->last;

	if (ktally_read_totals(cursor->fd, &now, 1))
		return -1;
	/* The module has given the reason. */
	if (now.flags & KTALLY_VALUE_WRAPPED) {
		errno = EOVERFLOW;
		return -1;
	}
	/* A backend's first reading holds all that it counted before, so that is only the base. */
	if ((cursor->last.flags & never_read) == never_read)
		cursor->last = now;
	*delta = (int64_t)((uint64_t)now.value - (uint64_t)cursor->last.value);
	cursor->last = now;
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

int ktally_enable(int fd)
{
	return ktally_request_bare(fd, KTALLY_IOC_ENABLE);
}

int ktally_disable(int fd)
{
	return ktally_request_bare(fd, KTALLY_IOC_DISABLE);
}

int ktally_reset(int fd)
{
	return ktally_request_bare(fd, KTALLY_IOC_RESET);
}
