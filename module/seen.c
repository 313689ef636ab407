// SPDX-License-Identifier: GPL-2.0
/* The set of counters, processes and threads that a capture has counted. */
#include <linux/sizes.h>
#include <linux/slab.h>

#include "quota.h"
#include "seen.h"

/* Other users add to the set, so its size has a limit of its own. */
#define MAX_ENTRIES 65536

struct entry {
	struct hlist_node node;
	struct pid *pid;
	u64 key;
};

static int charge(struct ktally_seen *seen, kuid_t payer, u32 count)
{
	char why[KTALLY_WHY_SIZE];

	return ktally_quota_resize(payer, KTALLY_QUOTA_CAPTURE_KIB, &seen->kib,
				   DIV_ROUND_UP(count * sizeof(struct entry), SZ_1K), why);
}

static void remove_entry(struct ktally_seen *seen, struct entry *entry)
{
	hash_del(&entry->node);
	put_pid(entry->pid);
	kfree(entry);
	seen->count--;
}

/*
 * Return whether the pair of @key and @pid, which may be NULL, is new. A pair that there is no
 * room for is new each time, since to count a loss twice is better than to hide it.
 */
bool ktally_seen_add(struct ktally_seen *seen, kuid_t payer, u64 key, struct pid *pid)
{
	u64 hash = key + (unsigned long)pid;
	struct hlist_node *next;
	struct entry *entry;

	lockdep_assert_held(&ktally_lock);
	hash_for_each_possible_safe(seen->entries, entry, next, node, hash) {
		if (entry->key == key && entry->pid == pid)
			return false;
		/* A task that has gone cannot come again. */
		if (entry->pid && !pid_has_task(entry->pid, PIDTYPE_PID))
			remove_entry(seen, entry);
	}
	if (seen->count == MAX_ENTRIES || charge(seen, payer, seen->count + 1))
		return true;
	entry = kmalloc(sizeof(*entry), KTALLY_GFP_LARGE | __GFP_RETRY_MAYFAIL);
	if (entry) {
		entry->key = key;
		entry->pid = get_pid(pid);
		hash_add(seen->entries, &entry->node, hash);
		seen->count++;
	}
	return true;
}

void ktally_seen_clear(struct ktally_seen *seen, kuid_t payer)
{
	struct hlist_node *next;
	struct entry *entry;
	unsigned int bucket;

	hash_for_each_safe(seen->entries, bucket, next, entry, node)
		remove_entry(seen, entry);
	charge(seen, payer, 0);
}
