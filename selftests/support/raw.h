/* SPDX-License-Identifier: GPL-2.0 */
/* The ABI without the library, for tests that do what the library never would. */
#ifndef KTALLY_SELFTESTS_RAW_H
#define KTALLY_SELFTESTS_RAW_H

#include <sys/ioctl.h>
#include <sys/mman.h>

#include "files.h"
#include "recording.h"

#define ALICE	4000
#define BOB	4001

#define SECOND		(1000 * MS)
#define READ_WRITE	(PROT_READ | PROT_WRITE)
#define DEBUGFS		"/sys/kernel/debug/ktally/"

#define ADDRESS(pointer)	((uintptr_t)(pointer))
#define REQUEST(type, ...)	(&(struct type){ .req.size = sizeof(struct type), __VA_ARGS__ })
#define BARE_REQUEST(flags)	(&(struct ktally_request){ sizeof(struct ktally_request), flags })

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

#endif
