// SPDX-License-Identifier: MIT
/* The table of this process's names, labels and event classes. */
#include <stdlib.h>
#include <string.h>

#include <common/shorten.h>

#include "trace.h"

#define MAX_ENTRIES	65536
#define BUCKETS		16384
#define HINT_BITS	12

/* What to look for, still in the caller's strings. */
struct query {
	uint64_t hash;
	enum ktally_object_type type;
	const char *texts[2];
	size_t lengths[2];
	uint64_t attribute;
};

/* These change under the connection's lock. Entries never go, so finding one takes no lock. */
static struct ktally_name *buckets[BUCKETS];
static struct ktally_name **after_labels = &ktally_labels;
static uint32_t nr_entries;
struct ktally_name *ktally_labels;

/* The name that was last seen at each pair of addresses. The text there may have changed since. */
static struct ktally_name *hints[1 << HINT_BITS];

/*
 * In a program with ThreadSanitizer, that tool sees the library's calls to libc but not its
 * atomics. So it has to be told that an entry is written before other threads compare it.
 */
void __tsan_acquire(void *address) __attribute__((weak));
void __tsan_release(void *address) __attribute__((weak));

static inline struct ktally_name *load_entry(struct ktally_name *const *place)
{
	/* Pairs with the releases in add() and find_name(). */
	struct ktally_name *entry = __atomic_load_n(place, __ATOMIC_ACQUIRE);

	if (__builtin_expect(!!__tsan_acquire, 0))
		__tsan_acquire(buckets);
	return entry;
}

/* Only the hash tells long texts apart, so that memory does not grow with their length. */
static inline bool has_text(const char *kept, const struct query *query, int which)
{
	return query->lengths[which] >= KTALLY_NAME_SIZE ||
	       !memcmp(kept, query->texts[which], query->lengths[which]);
}

static inline bool matches(const struct ktally_name *entry, const struct query *query)
{
	return entry->hash == query->hash && entry->type == query->type &&
	       entry->lengths[0] == query->lengths[0] && entry->lengths[1] == query->lengths[1] &&
	       has_text(entry->text, query, 0) && has_text(entry->second, query, 1);
}

static inline struct ktally_name *find(const struct query *query)
{
	struct ktally_name *entry = load_entry(&buckets[query->hash % BUCKETS]);

	while (entry && !matches(entry, query))
		entry = entry->next_in_bucket;
	return entry;
}

static struct ktally_name *add(const struct query *query)
{
	size_t first = MIN(query->lengths[0] + 1, KTALLY_NAME_SIZE);
	size_t second = MIN(query->lengths[1] + 1, KTALLY_NAME_SIZE);
	struct ktally_name *entry = calloc(1, sizeof(*entry) + first + second);
	struct ktally_name **bucket = &buckets[query->hash % BUCKETS];

	if (!entry)
		return NULL;
	entry->hash = query->hash;
	entry->type = query->type;
	entry->attribute = query->attribute;
	memcpy(entry->lengths, query->lengths, sizeof(entry->lengths));
	entry->second = entry->text + first;
	ktally_text_shorten(entry->text, first, query->texts[0]);
	ktally_text_shorten(entry->second, second, query->texts[1]);
	if (entry->type != KTALLY_OBJECT_NAME) {
		__atomic_store_n(after_labels, entry, __ATOMIC_RELAXED);
		after_labels = &entry->next_label;
	}
	entry->next_in_bucket = *bucket;
	if (__tsan_release)
		__tsan_release(buckets);
	__atomic_store_n(bucket, entry, __ATOMIC_RELEASE);
	__atomic_store_n(&nr_entries, nr_entries + 1, __ATOMIC_RELAXED);
	return entry;
}

/* Return NULL for an entry that is new and would be past @limit. */
static struct ktally_name *intern(const struct query *query, uint32_t limit)
{
	struct ktally_name *entry = find(query);
	int saved_errno;

	if (entry || __atomic_load_n(&nr_entries, __ATOMIC_RELAXED) >= limit)
		return entry;
	saved_errno = errno;
	ktally_lock(&ktally_connection_lock);
	entry = find(query) ?: add(query);
	ktally_unlock(&ktally_connection_lock);
	errno = saved_errno;
	return entry;
}

static struct ktally_name *intern_name(const char *first, const char *second, uint32_t limit)
{
	struct query query = {
		.type = KTALLY_OBJECT_NAME,
		.texts = { first, second },
		.lengths = { strlen(first), strlen(second) },
	};

	query.hash = 31 * ktally_hash(first, query.lengths[0]) +
		     ktally_hash(second, query.lengths[1]);
	return intern(&query, limit);
}

static struct ktally_name **hint_for(const char *first, const char *second)
{
	uint64_t addresses = (uintptr_t)first * 3 + (uintptr_t)second;

	return &hints[addresses * 0x9e3779b97f4a7c15ULL >> (64 - HINT_BITS)];
}

static inline struct ktally_name *find_name(const char *first, const char *second, uint32_t limit)
{
	struct ktally_name **hint = hint_for(first, second), *entry = load_entry(hint);

	first = first ?: "";
	second = second ?: "";
	if (entry && !strcmp(entry->second, second) && !strcmp(entry->text, first))
		return entry;
	entry = intern_name(first, second, limit);
	if (entry)
		__atomic_store_n(hint, entry, __ATOMIC_RELEASE);
	return entry;
}

struct ktally_name *ktally_name(const char *first, const char *second)
{
	return find_name(first, second, MAX_ENTRIES) ?:
	       find_name("", "(too many names)", UINT32_MAX);
}

uint32_t ktally_name_serial(const char *first, const char *second)
{
	return ktally_serial_of(find_name(first, second, 0));
}

void ktally_label_add(enum ktally_object_type type, uint64_t guid, uint64_t attribute,
		      const char *text)
{
	const struct query query = {
		.hash = guid, .type = type, .attribute = attribute,
		.texts = { text ?: "", "" },
		.lengths = { strlen(text ?: ""), 0 },
	};

	intern(&query, MAX_ENTRIES);
}
