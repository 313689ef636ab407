// SPDX-License-Identifier: GPL-2.0
/* Making and freeing a capture. */
#include <linux/idr.h>
#include <linux/memcontrol.h>
#include <linux/pid_namespace.h>
#include <linux/random.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "capture.h"
#include "service.h"
#include "watch.h"

static DEFINE_IDA(watcher_bits);

static void uncharge(kuid_t uid, u32 ring_size)
{
	mutex_lock(&ktally_lock);
	ktally_quota_uncharge(uid, KTALLY_QUOTA_CAPTURE_KIB, ring_size / SZ_1K);
	ktally_quota_uncharge(uid, KTALLY_QUOTA_CAPTURES, 1);
	mutex_unlock(&ktally_lock);
}

static int charge(kuid_t uid, u32 ring_size, char *why)
{
	int err;

	mutex_lock(&ktally_lock);
	err = ktally_service_check(why) ?: ktally_quota_charge(uid, KTALLY_QUOTA_CAPTURES, 1, why);
	if (!err) {
		err = ktally_quota_charge(uid, KTALLY_QUOTA_CAPTURE_KIB, ring_size / SZ_1K, why);
		if (err)
			ktally_quota_uncharge(uid, KTALLY_QUOTA_CAPTURES, 1);
	}
	mutex_unlock(&ktally_lock);
	return err;
}

/* A large ring takes long to allocate, so this runs without ktally_lock. */
static struct ktally_capture *alloc_capture(const struct ktally_scope *scope,
					    const struct ktally_create *create, u32 ring_size)
{
	struct ktally_capture *capture = kzalloc(sizeof(*capture), GFP_KERNEL_ACCOUNT);
	int watcher;

	if (!capture)
		return NULL;
	watcher = ida_alloc_max(&watcher_bits, KTALLY_MAX_CAPTURES - 1, GFP_KERNEL);
	if (watcher < 0)
		goto out_free;
	if (ktally_stream_init(&capture->stream, ring_size, create, scope))
		goto out_watcher;
	ktally_selection_init(&capture->selection, scope, watcher);
	ktally_ticker_init(&capture->ticker, ktally_capture_tick);
	get_random_bytes(&capture->seen.secret, sizeof(capture->seen.secret));
	ktally_flight_init(&capture->flight);
	INIT_DELAYED_WORK(&capture->prune_work, ktally_capture_prune_in_worker);
	capture->pid_ns = get_pid_ns(task_active_pid_ns(current));
	capture->memcg = get_mem_cgroup_from_mm(current->mm);
	return capture;

out_watcher:
	ida_free(&watcher_bits, watcher);
out_free:
	kfree(capture);
	return NULL;
}

struct ktally_capture *ktally_capture_create(const struct ktally_scope *scope,
					     const struct ktally_create *create, char *why)
{
	struct ktally_capture *capture;
	u32 ring_size;
	int err;

	if (create->ring_size > KTALLY_MAX_RING_SIZE)
		return ERR_PTR(ktally_refuse(why, ERANGE, "a ring can have at most %u MiB",
					     KTALLY_MAX_RING_SIZE / SZ_1M));
	ring_size = ktally_ring_round_size(create->ring_size);
	err = charge(scope->uid, ring_size, why);
	if (err)
		return ERR_PTR(err);
	capture = alloc_capture(scope, create, ring_size);
	if (!capture) {
		uncharge(scope->uid, ring_size);
		return ERR_PTR(ktally_refuse(why, ENOMEM, "there is no memory for a ring of %u KiB",
					     ring_size / SZ_1K));
	}
	mutex_lock(&ktally_lock);
	list_add_tail(&capture->node, &ktally_captures);
	ktally_watch_add(capture);
	mutex_unlock(&ktally_lock);
	return capture;
}

void ktally_capture_destroy(struct ktally_capture *capture)
{
	mutex_lock(&ktally_lock);
	if (capture->state != KTALLY_STATE_STOPPED) {
		ktally_ticker_stop(&capture->ticker);
		ktally_watch_remove(capture);
	}
	list_del(&capture->node);
	mutex_unlock(&ktally_lock);

	cancel_delayed_work_sync(&capture->prune_work);
	ktally_ticker_destroy(&capture->ticker);
	ktally_flight_destroy(capture);
	if (capture->was_fed)
		cond_synchronize_rcu(capture->fed_until);
	mutex_lock(&ktally_lock);
	ktally_seen_clear(&capture->seen, capture->selection.scope.uid);
	ktally_selection_destroy(&capture->selection);
	mutex_unlock(&ktally_lock);

	ktally_ring_destroy(&capture->stream.ring);
	ida_free(&watcher_bits, capture->selection.scope.watcher);
	put_pid_ns(capture->pid_ns);
	mem_cgroup_put(capture->memcg);
	uncharge(capture->selection.scope.uid, capture->stream.ring.size);
	kfree(capture);
}
