// SPDX-License-Identifier: MIT
/*
 * The names, labels and event classes of this process. Each is declared to the module when it is
 * first used on a connection, so a forked child declares only what it uses itself.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include <common/shorten.h>

#include <lib/count/provider.h>
#include "thread_ring.h"

#define MAX_ENTRIES	65536
#define BUCKETS		16384
#define HINT_BITS	12
#define RETRY_NS	10000000

/* Only @serial and @next_label change, under the provider's lock. A label has only one text. */
struct ktally_name {
	struct ktally_name *next_in_bucket;
	struct ktally_name *next_label;
	uint64_t hash;
	uint64_t attribute;
	enum ktally_object_type type;
	uint32_t serial;	/* above @base once the module has the name */
	size_t lengths[2];	/* of the whole texts */
	char *second;
	char text[];		/* both texts, shortened if need be */
};

/* What to look for, still in the caller's strings. */
struct query {
	uint64_t hash;
	enum ktally_object_type type;
	const char *texts[2];
	size_t lengths[2];
	uint64_t attribute;
};

/* These change under the provider's lock. Entries never go, so finding one takes no lock. */
static struct ktally_name *buckets[BUCKETS];
static struct ktally_name *labels, **after_labels = &labels, *first_undeclared_label;
static uint32_t nr_entries, last_serial;
static uint32_t base;		/* @last_serial when this connection was made */
static uint64_t retry_at;	/* after the module refused a declaration, or 0 */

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
		*after_labels = entry;
		after_labels = &entry->next_label;
		if (!first_undeclared_label)
			__atomic_store_n(&first_undeclared_label, entry, __ATOMIC_RELAXED);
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
	ktally_provider_lock();
	entry = find(query) ?: add(query);
	ktally_provider_unlock();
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

/* Return NULL only for lack of memory. */
struct ktally_name *ktally_name(const char *first, const char *second)
{
	return find_name(first, second, MAX_ENTRIES) ?:
	       find_name("", "(too many names)", UINT32_MAX);
}

static inline uint32_t serial_of(const struct ktally_name *name)
{
	/* Pairs with the release in ktally_name_declare(): the module has the name. */
	return name ? __atomic_load_n(&name->serial, __ATOMIC_ACQUIRE) : 0;
}

/* Takes no lock, and declares nothing. */
uint32_t ktally_name_serial(const char *first, const char *second)
{
	return serial_of(find_name(first, second, 0));
}

static bool may_declare(void)
{
	uint64_t at = __atomic_load_n(&retry_at, __ATOMIC_RELAXED);

	return !at || ktally_clock_ns(CLOCK_MONOTONIC) >= at;
}

static bool declare(const struct ktally_name *entry, uint64_t guid)
{
	union {
		struct ktally_record_object object;
		char bytes[sizeof(struct ktally_record_object) + 2 * KTALLY_NAME_SIZE];
	} record = { .bytes = { 0 } };
	struct ktally_record_object *object = &record.object;
	size_t size = stpcpy(stpcpy(object->text, entry->text) + 1, entry->second) + 1 -
		      object->text;
	bool refused;

	object->head.size = sizeof(*object) + roundup(size, KTALLY_RECORD_ALIGN);
	object->head.type = KTALLY_RECORD_OBJECT;
	object->type = entry->type;
	object->guid = guid;
	object->attribute = entry->attribute;
	refused = ktally_tracer_declare_locked(object, 0);
	__atomic_store_n(&retry_at, refused ? ktally_clock_ns(CLOCK_MONOTONIC) + RETRY_NS : 0,
			 __ATOMIC_RELAXED);
	return !refused;
}

/* Return the serial number, for ktally_name_id(). A refused name is tried again at a later use. */
uint32_t ktally_name_declare(struct ktally_name *name)
{
	int saved_errno = errno;

	if (name && serial_of(name) <= __atomic_load_n(&base, __ATOMIC_RELAXED) && may_declare()) {
		ktally_provider_lock();
		ktally_tracer_connect_locked();
		if (name->serial <= base && declare(name, last_serial + 1 - base))
			__atomic_store_n(&name->serial, ++last_serial, __ATOMIC_RELEASE);
		ktally_provider_unlock();
	}
	errno = saved_errno;
	return serial_of(name);
}

/* A program keeps the ids of labels, so all of them go before any object that may name one. */
void ktally_labels_declare(void)
{
	int saved_errno = errno;
	struct ktally_name *label;

	if (!__atomic_load_n(&first_undeclared_label, __ATOMIC_RELAXED) || !may_declare())
		return;
	ktally_provider_lock();
	ktally_tracer_connect_locked();
	for (label = first_undeclared_label; label && declare(label, label->hash);)
		label = label->next_label;
	__atomic_store_n(&first_undeclared_label, label, __ATOMIC_RELAXED);
	ktally_provider_unlock();
	errno = saved_errno;
}

/* @guid is a hash of the whole text already. */
void ktally_label_add(enum ktally_object_type type, uint64_t guid, uint64_t attribute,
		      const char *text)
{
	const struct query query = {
		.hash = guid, .type = type, .attribute = attribute,
		.texts = { text ?: "", "" },
		.lengths = { strlen(text ?: ""), 0 },
	};

	intern(&query, MAX_ENTRIES);
	ktally_labels_declare();
}

/* A new connection has nothing. Needs the provider's lock. Return the base of its names' ids. */
uint32_t ktally_names_start_again(void)
{
	__atomic_store_n(&first_undeclared_label, labels, __ATOMIC_RELAXED);
	__atomic_store_n(&retry_at, 0, __ATOMIC_RELAXED);
	__atomic_store_n(&base, last_serial, __ATOMIC_RELAXED);
	return base;
}
