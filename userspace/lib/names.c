// SPDX-License-Identifier: MIT
/* The names, labels and event classes that this process has declared, each once. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "provider.h"
#include "recorder.h"

#define MAX_TEXT	255
#define MAX_ENTRIES	65536
#define BUCKETS		16384
#define HINT_BITS	12

struct entry {
	struct entry *next_in_bucket;
	struct entry *next;
	uint64_t hash;
	uint32_t lengths[2];
	struct ktally_record_object object;
};

/* What to look for, still in the caller's strings. A label has only the first. */
struct query {
	uint64_t hash;
	enum ktally_object_type type;
	const char *texts[2];
	uint32_t lengths[2];
	uint64_t attribute;
};

/* Entries are added under the provider's lock and never go, so finding one takes no lock. */
static struct entry *buckets[BUCKETS];
static struct entry *oldest, **after_newest = &oldest;
static uint32_t nr_entries, nr_names;

/* The name that was last seen at each pair of addresses. The text there may have changed since. */
static const struct entry *hints[1 << HINT_BITS];

static inline bool matches(const struct entry *entry, const struct query *query)
{
	const uint32_t *lengths = query->lengths;
	const char *text = entry->object.text;

	return entry->hash == query->hash && entry->object.type == query->type &&
	       entry->lengths[0] == lengths[0] && entry->lengths[1] == lengths[1] &&
	       !memcmp(text, query->texts[0], lengths[0]) &&
	       !memcmp(text + lengths[0] + 1, query->texts[1], lengths[1]);
}

static inline struct entry *find(const struct query *query)
{
	/* Pairs with the release in add(). */
	struct entry *entry = __atomic_load_n(&buckets[query->hash % BUCKETS], __ATOMIC_ACQUIRE);

	while (entry && !matches(entry, query))
		entry = entry->next_in_bucket;
	return entry;
}

static struct entry *add(const struct query *query)
{
	const uint32_t *lengths = query->lengths;
	size_t padded = roundup(lengths[0] + 1 + lengths[1] + 1, KTALLY_RECORD_ALIGN);
	struct entry *entry = calloc(1, sizeof(*entry) + padded);
	struct entry **bucket = &buckets[query->hash % BUCKETS];

	if (!entry)
		return NULL;
	entry->hash = query->hash;
	memcpy(entry->lengths, lengths, sizeof(entry->lengths));
	entry->object = (struct ktally_record_object){
		.head = { .size = sizeof(entry->object) + padded, .type = KTALLY_RECORD_OBJECT },
		.type = query->type,
		.guid = query->type == KTALLY_OBJECT_NAME ? ++nr_names : query->hash,
		.attribute = query->attribute,
	};
	memcpy(entry->object.text, query->texts[0], lengths[0]);
	memcpy(entry->object.text + lengths[0] + 1, query->texts[1], lengths[1]);
	ktally_tracer_declare_locked(&entry->object, 0);

	*after_newest = entry;
	after_newest = &entry->next;
	entry->next_in_bucket = *bucket;
	__atomic_store_n(bucket, entry, __ATOMIC_RELEASE);
	__atomic_store_n(&nr_entries, nr_entries + 1, __ATOMIC_RELAXED);
	return entry;
}

static struct entry *intern(const struct query *query, uint32_t limit)
{
	struct entry *entry = find(query);
	int saved_errno;

	if (entry || __atomic_load_n(&nr_entries, __ATOMIC_RELAXED) >= limit)
		return entry;
	saved_errno = errno;
	ktally_provider_lock();
	entry = find(query);
	if (!entry)
		entry = add(query);
	ktally_provider_unlock();
	errno = saved_errno;
	return entry;
}

/* A cut never falls inside a character. */
static inline void set_text(struct query *query, int which, const char *text)
{
	size_t len = text ? strnlen(text, MAX_TEXT) : 0;

	while (len && (text[len] & 0xc0) == 0x80)
		len--;
	query->texts[which] = text ? text : "";
	query->lengths[which] = len;
}

static struct entry *intern_name(const char *first, const char *second, uint32_t limit)
{
	struct query query = { .type = KTALLY_OBJECT_NAME };

	set_text(&query, 0, first);
	set_text(&query, 1, second);
	query.hash = 31 * ktally_hash(query.texts[0], query.lengths[0]) +
		     ktally_hash(query.texts[1], query.lengths[1]);
	return intern(&query, limit);
}

static const struct entry **hint_for(const char *first, const char *second)
{
	uint64_t addresses = (uintptr_t)first * 3 + (uintptr_t)second;

	return &hints[addresses * 0x9e3779b97f4a7c15ULL >> (64 - HINT_BITS)];
}

/* Return 0 for a name that is new and would be past @limit. */
static uint32_t id_of(const char *first, const char *second, uint32_t limit)
{
	const struct entry **hint = hint_for(first, second);
	/* Pairs with the release below. */
	const struct entry *entry = __atomic_load_n(hint, __ATOMIC_ACQUIRE);

	if (entry && !strcmp(entry->object.text + entry->lengths[0] + 1, second ?: "") &&
	    !strcmp(entry->object.text, first ?: ""))
		return entry->object.guid;
	entry = intern_name(first, second, limit);
	if (!entry)
		return 0;
	__atomic_store_n(hint, entry, __ATOMIC_RELEASE);
	return entry->object.guid;
}

/* Takes no lock, and returns 0 unless the name is declared already. */
uint32_t ktally_known_name(const char *first, const char *second)
{
	return id_of(first, second, 0);
}

uint32_t ktally_name(const char *first, const char *second)
{
	return id_of(first, second, MAX_ENTRIES) ?:
	       id_of("", "(too many names)", UINT32_MAX) ?: UINT32_MAX;
}

/* Its guid is a hash of its whole text already. */
void ktally_name_object(enum ktally_object_type type, uint64_t guid, uint64_t attribute,
			const char *text)
{
	struct query query = { .hash = guid, .type = type, .attribute = attribute };

	set_text(&query, 0, text);
	set_text(&query, 1, NULL);
	intern(&query, MAX_ENTRIES);
}

/* Needs the provider's lock. */
void ktally_names_for_each(void (*visit)(const struct ktally_record_object *object))
{
	for (const struct entry *entry = oldest; entry; entry = entry->next)
		visit(&entry->object);
}
