// SPDX-License-Identifier: GPL-2.0
/* The counters, processes and threads that a capture counts, each of them once. */
#include <linux/sched/mm.h>

#include "capture.h"

/* Other users add to the set, so its size has a limit of its own. */
#define MAX_ENTRIES 65536

struct seen_entry {
	struct hlist_node node;
	struct pid *pid;
	u64 key;
};

static int charge_seen(struct ktally_capture *capture, u32 count)
{
	return ktally_quota_resize(capture->scope.uid, KTALLY_QUOTA_CAPTURE_KIB, &capture->seen.kib,
				   DIV_ROUND_UP(count * sizeof(struct seen_entry), SZ_1K), NULL);
}

static void remove_entry(struct ktally_seen *seen, struct seen_entry *entry)
{
	hash_del(&entry->node);
	put_pid(entry->pid);
	kfree(entry);
	seen->count--;
}

static bool has_entry(struct ktally_seen *seen, u64 key, struct pid *pid)
{
	struct hlist_node *next;
	struct seen_entry *entry;

	hash_for_each_possible_safe(seen->entries, entry, next, node, key + (unsigned long)pid) {
		if (entry->key == key && entry->pid == pid)
			return true;
		/* A task that has gone cannot come again. */
		if (entry->pid && !pid_has_task(entry->pid, PIDTYPE_PID))
			remove_entry(seen, entry);
	}
	return false;
}

/*
 * Return whether the pair of @key and @pid, which may be NULL, is new. A pair that there is no
 * room for is new each time, since to count a loss twice is better than to hide it.
 */
static bool add_if_new(struct ktally_capture *capture, u64 key, struct pid *pid)
{
	struct mem_cgroup *old_memcg = set_active_memcg(capture->memcg);
	struct seen_entry *entry = ktally_alloc(sizeof(*entry));
	struct ktally_seen *seen = &capture->seen;
	bool is_new;

	set_active_memcg(old_memcg);
	spin_lock(&seen->lock);
	is_new = !has_entry(seen, key, pid);
	if (is_new && entry && seen->count < MAX_ENTRIES &&
	    !charge_seen(capture, seen->count + 1)) {
		*entry = (struct seen_entry){ .pid = get_pid(pid), .key = key };
		hash_add(seen->entries, &entry->node, key + (unsigned long)pid);
		seen->count++;
		entry = NULL;
	}
	spin_unlock(&seen->lock);
	kfree(entry);
	return is_new;
}

void ktally_capture_count_task(struct ktally_capture *capture, enum ktally_counted what,
			       struct pid *pid)
{
	struct ktally_stream *stream = &capture->stream;
	u64 *const causes[] = {
		[KTALLY_PROCESS_LEFT_OUT] = &stream->causes.processes_left_out,
		[KTALLY_THREAD_LEFT_OUT] = &stream->causes.threads_left_out,
		[KTALLY_NAMES_LEFT_OUT] = &stream->causes.names_left_out,
	};

	if (!add_if_new(capture, what, pid))
		return;
	if (what == KTALLY_PROCESS_CONNECTED)
		atomic_inc(&capture->seen.processes);
	else
		ktally_stream_lose(stream, &stream->loss.left_out, causes[what], 1);
}

void ktally_capture_leave_out_counter(struct ktally_capture *capture, const char *key)
{
	struct ktally_stream *stream = &capture->stream;

	if (add_if_new(capture, siphash(key, strlen(key), &capture->seen.secret), NULL))
		ktally_stream_lose(stream, &stream->loss.left_out,
				   &stream->causes.counters_left_out, 1);
}

/* No one else has the capture any more. */
void ktally_seen_clear(struct ktally_seen *seen)
{
	struct hlist_node *next;
	struct seen_entry *entry;
	unsigned int bucket;

	hash_for_each_safe(seen->entries, bucket, next, entry, node) {
		remove_entry(seen, entry);
		cond_resched();
	}
}
