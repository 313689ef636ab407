// SPDX-License-Identifier: GPL-2.0
/* A driver as a backend. Its queries serve processes too. */
#include <linux/device.h>
#include <linux/export.h>

#include "backend.h"

static void make_calls(struct work_struct *work)
{
	struct ktally_backend *backend = container_of(work, struct ktally_backend, work);
	const struct ktally_backend_ops *ops = &backend->ops;
	struct ktally_call call = {};

	do {
		ktally_backend_next_call(backend, &call);
		call.refusal = 0;
		if (call.type == KTALLY_CALL_ENABLE && ops->enable)
			ops->enable(backend, call.on);
		else if (call.type == KTALLY_CALL_ACTIVATE && ops->activate)
			call.refusal = -min(ops->activate(backend, call.period_ns, backend->ids,
							  call.count), 0);
		else if (call.type == KTALLY_CALL_REPORT && ops->report)
			ops->report(backend, backend->ids, call.count);
		else if (call.type == KTALLY_CALL_TIMELINE && ops->timeline)
			ops->timeline(backend, call.on);
		cond_resched();
	} while (call.type != KTALLY_CALL_NONE);
}

struct ktally_backend *ktally_backend_register(const struct ktally_backend_info *info)
{
	char why[KTALLY_WHY_SIZE] = "out of memory";
	struct ktally_backend *backend;

	backend = ktally_backend_create(info, KTALLY_DRIVER_UID, make_calls, why);
	if (IS_ERR(backend))
		pr_err("%ps cannot register a backend: %s\n", (void *)_RET_IP_, why);
	return backend;
}
EXPORT_SYMBOL_GPL(ktally_backend_register);

void ktally_backend_unregister(struct ktally_backend *backend)
{
	if (IS_ERR_OR_NULL(backend))
		return;
	ktally_backend_wind_down(backend);
	/* The queue is frozen while devices suspend and resume, so the last calls are made here. */
	hrtimer_cancel(&backend->timer);
	cancel_work_sync(&backend->work);
	make_calls(&backend->work);
	ktally_backend_destroy(backend);
}
EXPORT_SYMBOL_GPL(ktally_backend_unregister);

static void release_backend(void *backend)
{
	ktally_backend_unregister(backend);
}

struct ktally_backend *devm_ktally_backend_register(struct device *dev,
						    const struct ktally_backend_info *info)
{
	struct ktally_backend *backend = ktally_backend_register(info);

	if (IS_ERR(backend))
		return backend;
	return ERR_PTR(devm_add_action_or_reset(dev, release_backend, backend)) ?: backend;
}
EXPORT_SYMBOL_GPL(devm_ktally_backend_register);

void *ktally_backend_data(const struct ktally_backend *backend)
{
	return IS_ERR_OR_NULL(backend) ? NULL : backend->data;
}
EXPORT_SYMBOL_GPL(ktally_backend_data);

struct ktally_counter *ktally_backend_counter(struct ktally_backend *backend, u32 id)
{
	struct ktally_binding *binding =
		IS_ERR_OR_NULL(backend) ? NULL : ktally_backend_find(backend, id);

	if (!binding || ktally_instance_is_reported(binding->instance))
		return NULL;
	return &binding->share->kernel;
}
EXPORT_SYMBOL_GPL(ktally_backend_counter);

static int describe_binding(const struct ktally_binding *binding,
			    struct ktally_counter_status *status)
{
	if (!binding)
		return -ENOENT;
	*status = (struct ktally_counter_status){
		.local_id = binding->local_id,
		.global_id = binding->instance->id,
		.enabled = READ_ONCE(binding->active) != KTALLY_UNUSED,
	};
	if (status->enabled)
		status->period_ns = atomic64_read(&binding->backend->period_ns);
	return 0;
}

int ktally_backend_status(struct ktally_backend *backend, u32 local_id,
			  struct ktally_counter_status *status)
{
	if (IS_ERR_OR_NULL(backend))
		return -ENODEV;
	return describe_binding(ktally_backend_find(backend, local_id), status);
}
EXPORT_SYMBOL_GPL(ktally_backend_status);

int ktally_backend_status_global(struct ktally_backend *backend, u32 global_id,
				 struct ktally_counter_status *status)
{
	if (IS_ERR_OR_NULL(backend))
		return -ENODEV;
	for (u32 i = 0; i < backend->nr_bindings; i++)
		if (backend->bindings[i].instance->id == global_id)
			return describe_binding(&backend->bindings[i], status);
	return -ENOENT;
}
EXPORT_SYMBOL_GPL(ktally_backend_status_global);

u32 ktally_backend_active(struct ktally_backend *backend, u32 *ids, u32 room)
{
	u32 count = 0;

	for (u32 i = 0; !IS_ERR_OR_NULL(backend) && i < backend->nr_bindings; i++) {
		if (!READ_ONCE(backend->bindings[i].active))
			continue;
		if (count < room)
			ids[count] = backend->bindings[i].local_id;
		count++;
	}
	return count;
}
EXPORT_SYMBOL_GPL(ktally_backend_active);

bool ktally_backend_profiling(struct ktally_backend *backend)
{
	return !IS_ERR_OR_NULL(backend) && READ_ONCE(backend->wanted.enabled);
}
EXPORT_SYMBOL_GPL(ktally_backend_profiling);
