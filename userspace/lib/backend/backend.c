// SPDX-License-Identifier: MIT
/* This process as a backend. */
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <ktally/backend.h>
#include <lib/count/count.h>

struct inline_row {
	uint32_t id;
	struct ktally_counter *counter;
};

struct ktally_backend {
	struct ktally_link link;
	int fd;
	dev_t filesystem;
	struct ktally_backend_ops ops;
	void *data;
	struct inline_row *inline_rows;		/* in order of id */
	uint32_t nr_inline_rows;
	uint32_t ids[KTALLY_MAX_BACKEND_COUNTERS];
};

static struct ktally_queue backends;	/* under the registry's lock */

/* A daemon closes every descriptor, and the number may be some other file's by now. */
static void close_if_ours(struct ktally_backend *backend)
{
	struct ktally_active probe = { .req.size = sizeof(probe) };
	int saved_errno = errno;
	struct stat st;

	if (!fstat(backend->fd, &st) && st.st_dev == backend->filesystem &&
	    !ioctl(backend->fd, KTALLY_IOC_ACTIVE, &probe))
		close(backend->fd);
	backend->fd = -1;
	errno = saved_errno;
}

/* A child that kept the descriptor would keep the backend alive, and mute, after its parent. */
static void close_all_in_child(void)
{
	for (struct ktally_link *link = backends.first; link; link = link->next)
		close_if_ours(link->item);
}

static int create(const struct ktally_backend_info *info, struct ktally_backend_entry *entries,
		  struct ktally_define_group *groups)
{
	struct ktally_backend_create request = {
		.req.flags = info->flags,
		.name = (uintptr_t)info->name,
		.entries = (uintptr_t)entries,
		.groups = (uintptr_t)groups,
		.min_period_ns = info->min_period_ns,
		.max_period_ns = info->max_period_ns,
		.nr_entries = info->nr_counters,
		.nr_groups = info->nr_groups,
	};
	int device = ktally_open(), fd;

	if (device < 0)
		return -1;
	for (uint32_t i = 0; i < info->nr_counters; i++) {
		const struct ktally_backend_counter *row = &info->counters[i];

		entries[i] = (struct ktally_backend_entry){
			row->id, row->bits, ktally_define_request(&row->info)
		};
		entries[i].define.req.flags = row->source;
	}
	for (uint32_t i = 0; i < info->nr_groups; i++)
		groups[i] = (struct ktally_define_group){
			.req.size = sizeof(*groups), .name = (uintptr_t)info->groups[i].name,
			.type = info->groups[i].type, .size = info->groups[i].size,
		};
	fd = ktally_request(device, KTALLY_IOC_BACKEND, &request.req, sizeof(request));
	close(device);
	return fd;
}

static int open_backend(struct ktally_backend *backend, const struct ktally_backend_info *info)
{
	struct ktally_backend_entry *entries = calloc(info->nr_counters + 1, sizeof(*entries));
	struct ktally_define_group *groups = calloc(info->nr_groups + 1, sizeof(*groups));
	struct stat st = { 0 };

	ktally_lock(&ktally_registry_lock);
	ktally_fork_steps[KTALLY_FORK_BACKENDS] = close_all_in_child;
	backend->fd = entries && groups ? create(info, entries, groups) :
					  ktally_fail_errno("copy the table");
	if (backend->fd >= 0) {
		fstat(backend->fd, &st);
		backend->filesystem = st.st_dev;
		ktally_queue_append(&backends, &backend->link, backend);
	}
	ktally_unlock(&ktally_registry_lock);
	free(entries);
	free(groups);
	return backend->fd;
}

static void destroy(struct ktally_backend *backend)
{
	int saved_errno = errno;

	ktally_lock(&ktally_registry_lock);
	ktally_queue_remove(&backends, &backend->link);
	close_if_ours(backend);
	ktally_unlock(&ktally_registry_lock);
	free(backend->inline_rows);
	free(backend);
	errno = saved_errno;
}

static int compare_rows(const void *left, const void *right)
{
	const struct inline_row *a = left, *b = right;

	return (a->id > b->id) - (a->id < b->id);
}

static int join_inline_rows(struct ktally_backend *backend, const struct ktally_backend_info *info)
{
	backend->inline_rows = calloc(KTALLY_MAX_BACKEND_COUNTERS, sizeof(struct inline_row));
	if (!backend->inline_rows)
		return ktally_fail_errno("copy the table");
	for (uint32_t i = 0; i < info->nr_counters; i++) {
		const struct ktally_backend_counter *row = &info->counters[i];
		struct ktally_counter *first, *counter;

		if (row->source != KTALLY_INLINE)
			continue;
		first = ktally_counter_register(&row->info);
		if (!first)
			return -1;
		for (uint32_t core = 0; (counter = ktally_counter_core(first, core)); core++)
			backend->inline_rows[backend->nr_inline_rows++] =
				(struct inline_row){ row->id + core, counter };
	}
	qsort(backend->inline_rows, backend->nr_inline_rows, sizeof(struct inline_row),
	      compare_rows);
	return 0;
}

static struct ktally_backend *register_copy(const struct ktally_backend_info *info)
{
	struct ktally_backend *backend = calloc(1, sizeof(*backend));

	if (!backend) {
		ktally_fail_errno("make a backend");
		return NULL;
	}
	backend->ops = *info->ops;
	backend->data = info->data;
	if (open_backend(backend, info) < 0) {
		free(backend);
		return NULL;
	}
	if (!join_inline_rows(backend, info))
		return backend;
	destroy(backend);
	return NULL;
}

/* As ktally_copy_struct() for an array. Return memory to free(), or NULL. */
static void *copy_structs(size_t count, size_t size, const char *from, size_t from_size)
{
	char *copy = calloc(MAX(count, 1), size);

	if (!copy)
		ktally_fail_errno("copy the table");
	for (size_t i = 0; copy && from && i < count; i++) {
		if (ktally_copy_struct(copy + i * size, size, from + i * from_size, from_size)) {
			free(copy);
			return NULL;
		}
	}
	return copy;
}

struct ktally_backend *ktally_backend_register_sized(const struct ktally_backend_info *info,
						     size_t info_size, size_t ops_size,
						     size_t counter_size, size_t group_size)
{
	struct ktally_backend *backend = NULL;
	struct ktally_backend_info copy;
	struct ktally_backend_ops ops;

	if (ktally_copy_struct(&copy, sizeof(copy), info, info_size) ||
	    ktally_copy_struct(&ops, sizeof(ops), copy.ops, ops_size))
		return NULL;
	copy.ops = &ops;
	copy.counters = copy_structs(copy.nr_counters, sizeof(*copy.counters),
				     (const char *)copy.counters, counter_size);
	copy.groups = copy_structs(copy.nr_groups, sizeof(*copy.groups),
				   (const char *)copy.groups, group_size);
	if (copy.counters && copy.groups)
		backend = register_copy(&copy);
	free((void *)copy.counters);
	free((void *)copy.groups);
	return backend;
}

struct ktally_backend *(ktally_backend_register)(const struct ktally_backend_info *info)
{
	return ktally_backend_register_sized(info,
			KTALLY_SIZE_UP_TO(struct ktally_backend_info, flags),
			KTALLY_SIZE_UP_TO(struct ktally_backend_ops, timeline),
			KTALLY_SIZE_UP_TO(struct ktally_backend_counter, info.key),
			KTALLY_SIZE_UP_TO(struct ktally_backend_group, size));
}

/* Return the errno of a refusal, or 0. */
static int make_call(struct ktally_backend *backend, const struct ktally_call *call)
{
	const struct ktally_backend_ops *ops = &backend->ops;
	int ret = 0;

	if (call->type == KTALLY_CALL_ENABLE && ops->enable)
		ops->enable(backend, call->on);
	else if (call->type == KTALLY_CALL_ACTIVATE && ops->activate)
		ret = ops->activate(backend, call->period_ns, backend->ids, call->count);
	else if (call->type == KTALLY_CALL_REPORT && ops->report)
		ops->report(backend, backend->ids, call->count);
	else if (call->type == KTALLY_CALL_TIMELINE && ops->timeline)
		ops->timeline(backend, call->on);
	return ret < 0 ? -ret : 0;
}

static int make_calls(struct ktally_backend *backend, uint32_t flags)
{
	struct ktally_call call = { .req.flags = flags, .ids = (uintptr_t)backend->ids };

	do {
		call.count = KTALLY_MAX_BACKEND_COUNTERS;
		if (ktally_request(backend->fd, KTALLY_IOC_NEXT_CALL, &call.req, sizeof(call)))
			return -1;
		call.req.flags = 0;
		call.refusal = make_call(backend, &call);
	} while (call.type != KTALLY_CALL_NONE);
	return 0;
}

int ktally_backend_dispatch(struct ktally_backend *backend)
{
	return make_calls(backend, 0);
}

void ktally_backend_unregister(struct ktally_backend *backend)
{
	if (!backend)
		return;
	make_calls(backend, KTALLY_CALL_LEAVE);
	destroy(backend);
}

int ktally_backend_fd(const struct ktally_backend *backend)
{
	return backend->fd;
}

void *ktally_backend_data(const struct ktally_backend *backend)
{
	return backend->data;
}

struct ktally_counter *ktally_backend_counter(const struct ktally_backend *backend, uint32_t id)
{
	const struct inline_row wanted = { .id = id }, *row = NULL;

	if (backend)
		row = bsearch(&wanted, backend->inline_rows, backend->nr_inline_rows,
			      sizeof(wanted), compare_rows);
	return row ? row->counter : NULL;
}

int ktally_backend_push(struct ktally_backend *backend, uint64_t time_ns,
			const struct ktally_value *values, uint32_t count)
{
	struct ktally_push request = {
		.time = time_ns, .values = (uintptr_t)values, .count = count
	};

	if (!backend)
		return ktally_fail(ENODEV, "there is no backend");
	return ktally_request(backend->fd, KTALLY_IOC_PUSH, &request.req, sizeof(request));
}

static int query(struct ktally_backend *backend, uint32_t flags, uint32_t id,
		 struct ktally_counter_status *status)
{
	struct ktally_query request = {
		.req.flags = flags, .status = { .local_id = id, .global_id = id }
	};

	if (ktally_request(backend->fd, KTALLY_IOC_QUERY, &request.req, sizeof(request)))
		return -1;
	*status = request.status;
	return 0;
}

int ktally_backend_status(struct ktally_backend *backend, uint32_t local_id,
			  struct ktally_counter_status *status)
{
	return query(backend, 0, local_id, status);
}

int ktally_backend_status_global(struct ktally_backend *backend, uint32_t global_id,
				 struct ktally_counter_status *status)
{
	return query(backend, KTALLY_QUERY_GLOBAL, global_id, status);
}

int ktally_backend_active(struct ktally_backend *backend, uint32_t *ids, uint32_t room)
{
	struct ktally_active request = { .ids = (uintptr_t)ids, .count = room };

	if (ktally_request(backend->fd, KTALLY_IOC_ACTIVE, &request.req, sizeof(request)))
		return -1;
	return request.count;
}

bool ktally_backend_profiling(struct ktally_backend *backend)
{
	struct ktally_active request = { 0 };

	return backend &&
	       !ktally_request(backend->fd, KTALLY_IOC_ACTIVE, &request.req, sizeof(request)) &&
	       request.profiling;
}
