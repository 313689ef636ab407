// SPDX-License-Identifier: GPL-2.0
/* The ioctls of /dev/ktally. */
#include <linux/file.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/timekeeping.h>
#include <linux/uaccess.h>

#include "capture_file.h"
#include "chardev.h"
#include "directory.h"
#include "group.h"
#include "provider.h"
#include "request.h"
#include "service.h"

#define READ_BATCH 256

static const struct ktally_scope *scope_of(const struct file *file)
{
	const struct ktally_session *session = file->private_data;

	return &session->scope;
}

static int do_info(struct file *file, union ktally_argument *arg, char *why)
{
	struct ktally_session *session = file->private_data;
	struct ktally_info *info = &arg->info;

	info->cookie = session->cookie;
	info->generation = ktally_directory_generation();
	info->abi_version = KTALLY_ABI_VERSION;
	info->state = (ktally_service_enabled() ? KTALLY_INFO_ENABLED : 0) |
		      (session->scope.privileged ? KTALLY_INFO_PRIVILEGED : 0);
	info->nr_cpus = nr_cpu_ids;
	info->slab_size = ktally_provider_slab_size();
	info->nr_counters = ktally_directory_count(&session->scope);
	for (int type = 0; type < KTALLY_NR_GROUP_TYPES; type++)
		info->nr_groups[type] = ktally_groups_count(type);
	return 0;
}

static int do_define(struct file *file, union ktally_argument *arg, char *why)
{
	struct ktally_define *define = &arg->define;
	struct ktally_counter_info info = {
		.kind = define->kind,
		.interpolation = define->interpolation,
		.multiplier = { define->numerator, define->denominator },
		.cores = define->cores,
	};
	const struct {
		u64 address;
		const char **copy;
	} strings[] = {
		{ define->key, &info.key },		{ define->category, &info.category },
		{ define->device, &info.device },	{ define->set, &info.set },
		{ define->name, &info.name },		{ define->units, &info.units },
		{ define->description, &info.description },
	};
	struct ktally_definition *definition;
	int err = 0;

	for (int i = 0; i < ARRAY_SIZE(strings) && !err; i++) {
		char *text = ktally_request_string(strings[i].address, why);

		err = PTR_ERR_OR_ZERO(text);
		if (!err)
			*strings[i].copy = text;
	}
	if (!err) {
		mutex_lock(&ktally_lock);
		definition = ktally_directory_define(&info, scope_of(file)->uid, why);
		err = PTR_ERR_OR_ZERO(definition);
		if (!err)
			define->id = definition->instances[0].id;
		mutex_unlock(&ktally_lock);
	}
	for (int i = 0; i < ARRAY_SIZE(strings); i++)
		kfree(*strings[i].copy);
	return err;
}

static int do_define_group(struct file *file, union ktally_argument *arg, char *why)
{
	char *name = ktally_request_string(arg->group.name, why);
	int err;

	if (IS_ERR(name))
		return PTR_ERR(name);
	mutex_lock(&ktally_lock);
	err = ktally_group_declare(arg->group.type, name, arg->group.size, scope_of(file)->uid,
				   why);
	mutex_unlock(&ktally_lock);
	kfree(name);
	return err;
}

static size_t encode_now(struct file *file, const struct ktally_instance *instance, void *record)
{
	return ktally_instance_encode(instance, ktime_get_ns(),
				      ktally_counter_total(instance, scope_of(file)), record);
}

static ssize_t encode_found(struct file *file, const char *key, u32 id, void *record, char *why)
{
	struct ktally_instance *instance;
	ssize_t size;

	mutex_lock(&ktally_lock);
	instance = key ? ktally_directory_find_key(key, scope_of(file), why) :
			 ktally_directory_find_id(id, scope_of(file), why);
	size = IS_ERR(instance) ? PTR_ERR(instance) : encode_now(file, instance, record);
	mutex_unlock(&ktally_lock);
	return size;
}

static int do_lookup(struct file *file, union ktally_argument *arg, char *why)
{
	char *key = ktally_request_string(arg->lookup.key, why);
	void *record;
	ssize_t ret;

	if (IS_ERR(key))
		return PTR_ERR(key);
	record = kmalloc(KTALLY_MAX_RECORD_SIZE, GFP_KERNEL);
	ret = record ? encode_found(file, key, arg->lookup.id, record, why) : -ENOMEM;
	if (ret > 0)
		ret = copy_to_user(u64_to_user_ptr(arg->lookup.record), record, ret) ? -EFAULT : 0;
	kfree(record);
	kfree(key);
	return ret;
}

static size_t encode_counter(struct file *file, unsigned long *next, void *record)
{
	struct ktally_instance *instance = ktally_directory_next(next, scope_of(file));

	return instance ? encode_now(file, instance, record) : 0;
}

static int do_list(struct file *file, union ktally_argument *arg, char *why)
{
	return ktally_request_list(file, &arg->list, encode_counter, why);
}

static size_t encode_group(struct file *file, unsigned long *next, void *record)
{
	return ktally_groups_encode(next, record);
}

static int do_list_groups(struct file *file, union ktally_argument *arg, char *why)
{
	return ktally_request_list(file, &arg->list, encode_group, why);
}

static int read_totals(struct file *file, struct ktally_value *values, u32 count, char *why)
{
	int err = 0;

	mutex_lock(&ktally_lock);
	for (u32 i = 0; i < count && !err; i++) {
		struct ktally_instance *instance =
			ktally_directory_find_id(values[i].id, scope_of(file), why);

		err = PTR_ERR_OR_ZERO(instance);
		values[i].flags = 0;
		if (!err)
			values[i].value = ktally_counter_total(instance, scope_of(file));
		cond_resched();
	}
	mutex_unlock(&ktally_lock);
	return err;
}

static int do_read(struct file *file, union ktally_argument *arg, char *why)
{
	struct ktally_value __user *user = u64_to_user_ptr(arg->read.values);
	u32 left = arg->read.count;
	int err = 0;

	while (left && !err) {
		u32 count = min_t(u32, left, READ_BATCH);
		size_t size = count * sizeof(*user);
		struct ktally_value *values = memdup_user(user, size);

		if (IS_ERR(values))
			return PTR_ERR(values);
		err = fatal_signal_pending(current) ? -EINTR :
						      read_totals(file, values, count, why);
		if (!err && copy_to_user(user, values, size))
			err = -EFAULT;
		kfree(values);
		user += count;
		left -= count;
	}
	return err;
}

static struct ktally_instance *find_writable(struct file *file, u32 id, char *why)
{
	struct ktally_instance *instance = ktally_directory_find_id(id, scope_of(file), why);

	if (!IS_ERR(instance) && (instance->definition->flags & KTALLY_COUNTER_DRIVER))
		return ERR_PTR(ktally_refuse(why, EPERM, "%s belongs to a driver", instance->key));
	return instance;
}

static int become_provider(struct ktally_session *session, char *why)
{
	struct ktally_provider *provider;

	if (session->provider)
		return 0;
	provider = ktally_provider_create(session->scope.uid, why);
	if (IS_ERR(provider))
		return PTR_ERR(provider);
	/* Pairs with the acquire in find_share(). */
	smp_store_release(&session->provider, provider);
	return 0;
}

static int do_join(struct file *file, union ktally_argument *arg, char *why)
{
	struct ktally_instance *instance = find_writable(file, arg->join.id, why);
	struct ktally_session *session = file->private_data;

	if (IS_ERR(instance))
		return PTR_ERR(instance);
	if (instance != instance->definition->instances)
		return ktally_refuse(why, EINVAL, "%s is not core 0", instance->key);
	return become_provider(session, why) ?:
	       ktally_provider_join_slab(session->provider, instance->definition, arg->join.slot,
					 why);
}

static struct ktally_share *find_share(struct ktally_session *session, u32 id)
{
	/* Pairs with the release in become_provider(). */
	struct ktally_provider *provider = smp_load_acquire(&session->provider);

	return provider ? ktally_provider_find(provider, id) : NULL;
}

static int join_in_kernel(struct file *file, u32 id, char *why)
{
	struct ktally_session *session = file->private_data;
	struct ktally_instance *instance;
	int err = 0;

	mutex_lock(&ktally_lock);
	if (!find_share(session, id)) {
		instance = find_writable(file, id, why);
		err = PTR_ERR_OR_ZERO(instance) ?: become_provider(session, why) ?:
		      ktally_provider_join(session->provider, instance, 1, why);
	}
	mutex_unlock(&ktally_lock);
	return err;
}

static int update_standing(struct file *file, struct ktally_update *update, char *why)
{
	struct ktally_instance *instance;
	int err;

	mutex_lock(&ktally_lock);
	instance = find_writable(file, update->id, why);
	err = PTR_ERR_OR_ZERO(instance) ?:
	      ktally_counter_update_standing(instance, scope_of(file),
					     update->req.flags & KTALLY_UPDATE_SET, &update->value,
					     why);
	mutex_unlock(&ktally_lock);
	return err;
}

/* After the first update of a counter, this takes no lock. */
static int do_update(struct file *file, union ktally_argument *arg, char *why)
{
	struct ktally_update *update = &arg->update;
	struct ktally_share *share;

	if (update->req.flags & KTALLY_UPDATE_STANDING)
		return update_standing(file, update, why);
	while (!(share = find_share(file->private_data, update->id))) {
		int err = join_in_kernel(file, update->id, why);

		if (err)
			return err;
	}
	if (update->req.flags & KTALLY_UPDATE_SET)
		ktally_share_set(share, update->value);
	else
		ktally_add(&share->kernel, update->value);
	update->value = ktally_share_read(share);
	return 0;
}

/* For a forked child, which may have lost the path or the right to open the node. */
static int do_reopen(struct file *file, union ktally_argument *arg, char *why)
{
	int fd = get_unused_fd_flags(O_CLOEXEC);
	struct file *copy;

	if (fd < 0)
		return fd;
	copy = dentry_open(&file->f_path, O_RDWR, current_cred());
	if (IS_ERR(copy)) {
		put_unused_fd(fd);
		return PTR_ERR(copy);
	}
	fd_install(fd, copy);
	return fd;
}

static int do_capture(struct file *file, union ktally_argument *arg, char *why)
{
	return ktally_capture_file_create(scope_of(file), &arg->create, why);
}

static int do_prune(struct file *file, union ktally_argument *arg, char *why)
{
	struct ktally_prune *prune = &arg->prune;
	struct ktally_patterns *patterns;

	patterns = ktally_patterns_from_user(u64_to_user_ptr(prune->patterns),
					     prune->patterns_size, why);
	if (IS_ERR(patterns))
		return PTR_ERR(patterns);
	mutex_lock(&ktally_lock);
	ktally_directory_prune(patterns, &prune->pruned, &prune->in_use);
	mutex_unlock(&ktally_lock);
	ktally_patterns_free(patterns);
	return 0;
}

static int do_enable(struct file *file, union ktally_argument *arg, char *why)
{
	ktally_service_enable(true);
	return 0;
}

static int do_disable(struct file *file, union ktally_argument *arg, char *why)
{
	ktally_service_enable(false);
	return 0;
}

static int do_reset(struct file *file, union ktally_argument *arg, char *why)
{
	ktally_service_reset();
	return 0;
}

/* Searched in order, so the frequent ones come first. */
static const struct ktally_command commands[] = {
	KTALLY_COMMAND(UPDATE, do_update, ktally_update, KTALLY_RESERVED(ktally_update),
		       .flags = KTALLY_UPDATE_SET | KTALLY_UPDATE_STANDING, .answers = true),
	KTALLY_COMMAND(READ, do_read, ktally_read, KTALLY_RESERVED(ktally_read)),
	KTALLY_COMMAND(JOIN, do_join, ktally_join, .locked = true),
	KTALLY_COMMAND(INFO, do_info, ktally_info, .locked = true, .answers = true),
	KTALLY_COMMAND(DEFINE, do_define, ktally_define, .answers = true),
	KTALLY_COMMAND(DEFINE_GROUP, do_define_group, ktally_define_group),
	KTALLY_COMMAND(LOOKUP, do_lookup, ktally_lookup, KTALLY_RESERVED(ktally_lookup)),
	KTALLY_COMMAND(LIST, do_list, ktally_list, .answers = true),
	KTALLY_COMMAND(LIST_GROUPS, do_list_groups, ktally_list, .answers = true),
	KTALLY_COMMAND(REOPEN, do_reopen, ktally_request),
	KTALLY_COMMAND(CAPTURE, do_capture, ktally_create, KTALLY_RESERVED(ktally_create),
		       .flags = KTALLY_CAPTURE_TREE | KTALLY_CAPTURE_FLIGHT),
	KTALLY_COMMAND(PRUNE, do_prune, ktally_prune, KTALLY_RESERVED(ktally_prune),
		       .admin = true, .answers = true),
	KTALLY_COMMAND(ENABLE, do_enable, ktally_request, .admin = true, .locked = true),
	KTALLY_COMMAND(DISABLE, do_disable, ktally_request, .admin = true, .locked = true),
	KTALLY_COMMAND(RESET, do_reset, ktally_request, .admin = true, .locked = true),
};

long ktally_session_ioctl(struct file *file, unsigned int number, unsigned long address)
{
	return ktally_request_run(file, number, address, commands, ARRAY_SIZE(commands));
}
