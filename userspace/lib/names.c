// SPDX-License-Identifier: MIT
/* The names, labels and event classes that this process has declared, each once. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "provider.h"
#include "recorder.h"

#define MAX_TEXT	255
#define MAX_ENTRIES	65536
#define BUCKETS		16384

struct entry {
	struct entry *next_in_bucket;
	struct entry *next;
	uint64_t hash;
	size_t text_size;
	struct ktally_record_object object;
};

/* Entries are added under the provider's lock and never go, so finding one takes no lock. */
static struct entry *buckets[BUCKETS];
static struct entry *oldest, **after_newest = &oldest;
static uint32_t nr_entries, nr_names;

/* MurmurHash64A with the seed of libstdc++, whose std::hash gives Arm NN its static ids. */
uint64_t ktally_hash(const char *text, size_t size)
{
	const uint64_t multiplier = 0xc6a4a7935bd1e995ULL;
	uint64_t hash = 0xc70f6907 ^ (size * multiplier), word;

	for (; size >= sizeof(word); size -= sizeof(word), text += sizeof(word)) {
		memcpy(&word, text, sizeof(word));
		word *= multiplier;
		hash = (hash ^ (word ^ word >> 47) * multiplier) * multiplier;
	}
	for (size_t i = 0; i < size; i++)
		hash ^= (uint64_t)(unsigned char)text[i] << 8 * i;
	if (size)
		hash *= multiplier;
	hash = (hash ^ hash >> 47) * multiplier;
	return hash ^ hash >> 47;
}

static struct entry *find(const struct entry *wanted, const char *text)
{
	/* Pairs with the release in add(). */
	struct entry *entry = __atomic_load_n(&buckets[wanted->hash % BUCKETS], __ATOMIC_ACQUIRE);

	for (; entry; entry = entry->next_in_bucket)
		if (entry->hash == wanted->hash && entry->object.type == wanted->object.type &&
		    entry->text_size == wanted->text_size &&
		    !memcmp(entry->object.text, text, wanted->text_size))
			break;
	return entry;
}

static struct entry *add(const struct entry *wanted, const char *text)
{
	size_t padded = (wanted->text_size + KTALLY_RECORD_ALIGN - 1) & -KTALLY_RECORD_ALIGN;
	struct entry *entry = calloc(1, sizeof(*entry) + padded);
	struct entry **bucket = &buckets[wanted->hash % BUCKETS];

	if (!entry)
		return NULL;
	*entry = *wanted;
	entry->object.head.type = KTALLY_RECORD_OBJECT;
	entry->object.head.size = sizeof(entry->object) + padded;
	if (entry->object.type == KTALLY_OBJECT_NAME)
		entry->object.guid = ++nr_names;
	memcpy(entry->object.text, text, wanted->text_size);
	ktally_tracer_declare_locked(&entry->object, 0);

	*after_newest = entry;
	after_newest = &entry->next;
	entry->next_in_bucket = *bucket;
	__atomic_store_n(bucket, entry, __ATOMIC_RELEASE);
	__atomic_store_n(&nr_entries, nr_entries + 1, __ATOMIC_RELAXED);
	return entry;
}

static struct entry *intern(const struct entry *wanted, const char *text, uint32_t limit)
{
	struct entry *entry = find(wanted, text);
	int saved_errno;

	if (entry || __atomic_load_n(&nr_entries, __ATOMIC_RELAXED) >= limit)
		return entry;
	saved_errno = errno;
	ktally_provider_lock();
	entry = find(wanted, text);
	if (!entry)
		entry = add(wanted, text);
	ktally_provider_unlock();
	errno = saved_errno;
	return entry;
}

/* Return the next free byte. A cut never falls inside a character. */
static char *append(char *out, const char *text)
{
	size_t len = text ? strnlen(text, MAX_TEXT) : 0;

	while (len && (text[len] & 0xc0) == 0x80)
		len--;
	if (len)
		memcpy(out, text, len);
	out[len] = '\0';
	return out + len + 1;
}

static struct entry *intern_name(const char *first, const char *second, uint32_t limit)
{
	char text[2 * (MAX_TEXT + 1)];
	struct entry wanted = {
		.object.type = KTALLY_OBJECT_NAME,
		.text_size = append(append(text, first), second) - text,
	};

	wanted.hash = ktally_hash(text, wanted.text_size);
	return intern(&wanted, text, limit);
}

uint32_t ktally_name(const char *first, const char *second)
{
	struct entry *entry = intern_name(first, second, MAX_ENTRIES);

	if (!entry)
		entry = intern_name("", "(too many names)", UINT32_MAX);
	return entry ? entry->object.guid : UINT32_MAX;
}

/* Its guid is a hash of its whole text already. */
void ktally_name_object(enum ktally_object_type type, uint64_t guid, uint64_t attribute,
			const char *whole_text)
{
	char text[MAX_TEXT + 1];
	struct entry wanted = {
		.hash = guid,
		.text_size = append(text, whole_text) - text,
		.object = { .type = type, .guid = guid, .attribute = attribute },
	};

	intern(&wanted, text, MAX_ENTRIES);
}

/* Needs the provider's lock. */
void ktally_names_for_each(void (*visit)(const struct ktally_record_object *object))
{
	for (const struct entry *entry = oldest; entry; entry = entry->next)
		visit(&entry->object);
}
