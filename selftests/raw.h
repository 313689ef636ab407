/* SPDX-License-Identifier: GPL-2.0 */
/* The ABI without the library, for tests that do what the library never would. */
#ifndef KTALLY_SELFTESTS_RAW_H
#define KTALLY_SELFTESTS_RAW_H

#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "recording.h"

#define ALICE	4000
#define BOB	4001

#define SECOND		(1000 * MS)
#define READ_WRITE	(PROT_READ | PROT_WRITE)
#define DEBUGFS		"/sys/kernel/debug/ktally/"

#define ADDRESS(pointer)	((uintptr_t)(pointer))
#define REQUEST(type, ...)	(&(struct type){ .req.size = sizeof(struct type), __VA_ARGS__ })
#define BARE_REQUEST(flags)	(&(struct ktally_request){ sizeof(struct ktally_request), flags })

/* A number from the environment. */
static inline unsigned int setting(const char *name, unsigned int otherwise)
{
	const char *text = getenv(name);

	return text ? strtoul(text, NULL, 10) : otherwise;
}

static inline void write_file(const char *path, const char *text)
{
	int file = open(path, O_WRONLY);

	if (file < 0 || write(file, text, strlen(text)) < 0 || close(file))
		err(1, "writing %s to %s", text, path);
}

/* Up to 1 MiB of its text, to free(). */
static inline char *read_file(const char *path)
{
	size_t size = 1 << 20, used = 0;
	int file = open(path, O_RDONLY);
	char *text = malloc(size);
	ssize_t got;

	while (text && (got = read(file, text + used, size - used - 1)) > 0)
		used += got;
	if (!text || got < 0 || close(file))
		err(1, "%s", path);
	text[used] = '\0';
	return text;
}

/* No user has anything left in the module: the table has only its titles. */
static inline bool quotas_are_unused(void)
{
	char *table = read_file(DEBUGFS "quotas");
	bool unused = !strchr(table, '\n')[1];

	if (!unused)
		fputs(table, stderr);
	free(table);
	return unused;
}

static inline void set_cpu1_online(bool online)
{
	write_file("/sys/devices/system/cpu/cpu1/online", online ? "1" : "0");
}

static inline void allow_many_files(void)
{
	MUST(!setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 16384, 16384 }));
}

static inline void *must_map(int fd, size_t size, int protection, off_t offset)
{
	void *memory = mmap(NULL, size, protection, MAP_SHARED, fd, offset);

	MUST(memory != MAP_FAILED);
	return memory;
}

static inline uint32_t slab_size(int fd)
{
	struct ktally_info info;

	MUST(!ktally_get_info(fd, &info));
	return info.slab_size;
}

static inline int join_at(int fd, uint32_t id, uint32_t slot)
{
	return ioctl(fd, KTALLY_IOC_JOIN, REQUEST(ktally_join, .id = id, .slot = slot));
}

static inline struct ktally_trace must_trace(int fd)
{
	struct ktally_trace layout = { .req.size = sizeof(layout) };

	MUST(!ioctl(fd, KTALLY_IOC_TRACE, &layout));
	return layout;
}

struct thread_ring {
	struct ktally_thread_head *shared;
	struct ktally_event *events;
	struct ktally_trace layout;
};

/* Only the mapping holds it. */
static inline struct thread_ring map_thread_ring(int fd)
{
	struct thread_ring ring = { .layout = must_trace(fd) };
	int file = ioctl(fd, KTALLY_IOC_THREAD, BARE_REQUEST(0));

	ring.shared = must_map(file, ring.layout.ring_map_size, READ_WRITE, 0);
	ring.events = (void *)((char *)ring.shared + ring.layout.events_offset);
	close(file);
	return ring;
}

/* Claim to have filled the ring, which costs the process nothing. */
static inline void fill_thread_ring(const struct thread_ring *ring)
{
	uint32_t tail = __atomic_load_n(&ring->shared->tail, __ATOMIC_ACQUIRE);

	__atomic_store_n(&ring->shared->head, tail + ring->layout.nr_events, __ATOMIC_RELEASE);
}

/* Declare a label of @size bytes. @why may be NULL. */
static inline int declare_label(int fd, uint32_t size, uint64_t owner, char *why)
{
	union {
		struct ktally_record_object object;
		char room[KTALLY_MAX_OBJECT_SIZE];
	} label = { .room = "" };

	label.object.head = (struct ktally_record){ size, KTALLY_RECORD_OBJECT };
	label.object.type = KTALLY_OBJECT_LABEL;
	return ioctl(fd, KTALLY_IOC_DECLARE, REQUEST(ktally_declare, .req.why = ADDRESS(why),
						     .record = ADDRESS(&label), .owner = owner));
}

/* @count strings lie from @text on, and then only zeros up to @end. */
static inline bool is_zero_padded(const char *text, int count, const void *end)
{
	for (; text < (const char *)end; text++) {
		if (count <= 0 && *text)
			return false;
		count -= !*text;
	}
	return count <= 0;
}

static inline bool is_padded_name(const char *name, size_t size)
{
	return is_zero_padded(name, 1, name + size);
}

static inline bool values_are_clean(const struct ktally_value *value, const void *end)
{
	for (; value < (const struct ktally_value *)end; value++)
		if (value->flags & ~KTALLY_VALUE_STALE)
			return false;
	return value == end;
}

/* Every byte of the record that carries nothing is zero. */
static inline bool is_clean(const struct ktally_record *head)
{
	const void *record = head, *end = (const char *)head + head->size;
	const struct ktally_record_provider *provider = record;
	const struct ktally_record_counter *counter = record;
	const struct ktally_record_events *events = record;
	const struct ktally_record_job *job = record;

	if (head->size < sizeof(*head) || head->size > KTALLY_MAX_RECORD_SIZE ||
	    head->size % KTALLY_RECORD_ALIGN)
		return false;
	switch (head->type) {
	case KTALLY_RECORD_COUNTER:
		return counter->text_offset == sizeof(*counter) &&
		       is_zero_padded(counter->text, 7, end);
	case KTALLY_RECORD_GROUP:
		return !head->flags &&
		       is_zero_padded(((const struct ktally_record_group *)record)->name, 1, end);
	case KTALLY_RECORD_PROVIDER:
		return is_padded_name(provider->name, sizeof(provider->name)) &&
		       values_are_clean(provider->values, end);
	case KTALLY_RECORD_SAMPLE:
		return values_are_clean(((const struct ktally_record_sample *)record)->values, end);
	case KTALLY_RECORD_JOB:
		return is_padded_name(job->backend, sizeof(job->backend)) &&
		       is_padded_name(job->name, sizeof(job->name)) &&
		       is_padded_name(job->comm, sizeof(job->comm)) &&
		       values_are_clean(job->values, end);
	case KTALLY_RECORD_EVENTS:
		return is_padded_name(events->process_comm, sizeof(events->process_comm)) &&
		       is_padded_name(events->thread_comm, sizeof(events->thread_comm));
	case KTALLY_RECORD_STOP:
		return !head->flags && !((const struct ktally_record_stop *)record)->reserved;
	case KTALLY_RECORD_START:
		return head->size == sizeof(struct ktally_record_start);
	case KTALLY_RECORD_LOSS:
		return !head->flags && head->size == sizeof(struct ktally_record_loss);
	case KTALLY_RECORD_PERIOD:
		return !head->flags && head->size == sizeof(struct ktally_record_period);
	default:
		return head->type == KTALLY_RECORD_OBJECT && !head->flags;
	}
}

/* Check the records in a buffer. Return a bit for each type that it holds. */
static inline unsigned int check_records(const void *records, size_t size)
{
	const struct ktally_record *record;
	unsigned int types = 0;

	for (size_t at = 0; at < size; at += record->size) {
		record = (const void *)((const char *)records + at);
		if (record->size > size - at || !is_clean(record))
			errx(1, "a record of type %u and size %u is not clean", record->type,
			     record->size);
		types |= 1U << record->type;
	}
	return types;
}

/* For cases that can outlast the harness's limit. The program's own limit ends a hang. */
FIXTURE(slow) {};
FIXTURE_SETUP(slow) {}
FIXTURE_TEARDOWN(slow) {}
#define SLOW_TEST(name) TEST_F_TIMEOUT(slow, name, 1000000)

#endif
