// SPDX-License-Identifier: GPL-2.0
/* Making a capture, and what goes with its file. */
#include <linux/memcontrol.h>
#include <linux/pid_namespace.h>
#include <linux/random.h>

#include "capture.h"

static struct ktally_capture *alloc_capture(const struct ktally_scope *scope, char *why)
{
	struct ktally_capture *capture = kzalloc(sizeof(*capture), GFP_KERNEL_ACCOUNT);
	int err = -ENOMEM;

	if (capture)
		err = ktally_quota_charge(scope->uid, KTALLY_QUOTA_CAPTURES, 1, why);
	if (err) {
		kfree(capture);
		return ERR_PTR(err);
	}
	kref_init(&capture->ref);
	capture->scope = *scope;
	capture->scope.has_slot = true;
	get_pid(scope->root);
	capture->pid_ns = get_pid_ns(task_active_pid_ns(current));
	capture->memcg = get_mem_cgroup_from_mm(current->mm);
	ktally_timer_init(&capture->timer);
	INIT_LIST_HEAD(&capture->pending.definitions);
	xa_init(&capture->selection.columns);
	ktally_flight_init(&capture->flight);
	spin_lock_init(&capture->seen.lock);
	get_random_bytes(&capture->seen.secret, sizeof(capture->seen.secret));
	INIT_DELAYED_WORK(&capture->prune_work, ktally_capture_prune_in_worker);
	return capture;
}

static int alloc_ring(struct ktally_capture *capture, const struct ktally_create *create, char *why)
{
	u32 size = ktally_ring_round_size(create->ring_size), kib = size / SZ_1K;
	int err = ktally_quota_charge(capture->scope.uid, KTALLY_QUOTA_CAPTURE_KIB, kib, why);

	if (err || !ktally_stream_init(&capture->stream, size, create, &capture->scope))
		return err;
	ktally_quota_uncharge(capture->scope.uid, KTALLY_QUOTA_CAPTURE_KIB, kib);
	return ktally_refuse(why, ENOMEM, "there is no memory for a ring of %u KiB", kib);
}

static void free_ring(struct ktally_capture *capture)
{
	ktally_ring_destroy(&capture->stream.ring);
	ktally_quota_uncharge(capture->scope.uid, KTALLY_QUOTA_CAPTURE_KIB,
			      capture->stream.ring.size / SZ_1K);
}

static int take_slot(struct ktally_capture *capture)
{
	struct ktally_provider *provider;
	unsigned long id;

	if (xa_alloc(&ktally_captures, &capture->scope.slot, capture,
		     XA_LIMIT(0, KTALLY_MAX_CAPTURES - 1), GFP_KERNEL))
		return -ENOMEM;
	/* Pairs with note_provider(): we see a new provider, or it sees this capture. */
	smp_mb();
	mutex_lock(&ktally_lock);
	xa_for_each(&ktally_providers, id, provider) {
		ktally_capture_decide_scope(capture, provider);
		cond_resched();
	}
	mutex_unlock(&ktally_lock);
	return 0;
}

struct ktally_capture *ktally_capture_create(const struct ktally_scope *scope,
					     const struct ktally_create *create, char *why)
{
	struct ktally_capture *capture;
	int err;

	if (create->ring_size > KTALLY_MAX_RING_SIZE)
		return ERR_PTR(ktally_refuse(why, ERANGE, "a ring can have at most %u MiB",
					     KTALLY_MAX_RING_SIZE / SZ_1M));
	capture = ERR_PTR(ktally_service_check(why)) ?: alloc_capture(scope, why);
	if (IS_ERR(capture))
		return capture;
	err = alloc_ring(capture, create, why);
	if (err)
		goto out_put;
	err = take_slot(capture);
	if (!err)
		return capture;
	free_ring(capture);
out_put:
	ktally_capture_put(capture);
	return ERR_PTR(err);
}

void ktally_capture_destroy(struct ktally_capture *capture)
{
	mutex_lock(&ktally_lock);
	capture->closed = true;
	ktally_capture_abort(capture);
	mutex_unlock(&ktally_lock);
	cancel_delayed_work_sync(&capture->prune_work);

	mutex_lock(&ktally_lock);
	ktally_selection_destroy(capture);
	mutex_unlock(&ktally_lock);
	free_ring(capture);
	ktally_capture_put(capture);
}
