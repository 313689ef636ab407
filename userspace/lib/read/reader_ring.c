// SPDX-License-Identifier: MIT
/* Reading a capture's ring in place. */
#include <poll.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "read.h"

struct ring_reader {
	struct ktally_reader reader;
	int fd;
	struct ktally_status layout;
	struct ktally_ring_cursor *cursor;
	struct ktally_ring_head *head;
	uint64_t position;			/* of the next record */
	uint64_t limit;				/* the head when last loaded */
	struct ktally_listing *descriptions;	/* a flight recorder's, until all are read */
};

static bool has_record(struct ring_reader *ring)
{
	/* Pairs with the module's release: the records below the head are whole. */
	if (ring->position >= ring->limit)
		ring->limit = __atomic_load_n(&ring->head->position, __ATOMIC_ACQUIRE);
	return ring->position < ring->limit;
}

static int next_description(struct ring_reader *ring, const struct ktally_record **record)
{
	int ret = ktally_listing_next(ring->descriptions, record);

	if (ret)
		return ret;
	free(ring->descriptions);
	ring->descriptions = NULL;
	if (ring->position < ring->head->oldest)
		ring->position = ring->head->oldest;
	return 0;
}

static int next_in_ring(struct ktally_reader *reader, const struct ktally_record **record)
{
	struct ring_reader *ring = (struct ring_reader *)reader;

	/* Pairs with the module's acquire: the caller is done with the last record. */
	__atomic_store_n(&ring->cursor->position, ring->position, __ATOMIC_RELEASE);
	if (!has_record(ring)) {
		/* Polling lets the module write the records that it had no room for. */
		poll(&(struct pollfd){ .fd = ring->fd, .events = POLLIN }, 1, 0);
		if (!has_record(ring))
			return ktally_fail(EAGAIN, "the ring is empty for now");
	}
	if (ring->descriptions) {
		int ret = next_description(ring, record);

		if (ret)
			return ret;
	}
	*record = (const void *)((const char *)ring->head + ring->layout.data_offset +
				 (ring->position & (ring->layout.ring_size - 1)));
	ring->position += (*record)->size;
	return 1;
}

static void release_ring(struct ktally_reader *reader)
{
	struct ring_reader *ring = (struct ring_reader *)reader;

	if (ring->cursor)
		munmap(ring->cursor, ring->layout.cursor_size);
	if (ring->head)
		munmap(ring->head, ring->layout.ring_map_size);
	free(ring->descriptions);
}

static void *map_part(int fd, size_t size, int protection, off_t offset)
{
	void *addr = mmap(NULL, size, protection, MAP_SHARED, fd, offset);

	if (addr != MAP_FAILED)
		return addr;
	ktally_fail_errno("map the ring");
	return NULL;
}

static int attach(struct ring_reader *ring)
{
	const struct ktally_status *layout = &ring->layout;

	if (ktally_capture_status(ring->fd, &ring->layout))
		return -1;
	ring->cursor = map_part(ring->fd, layout->cursor_size, PROT_READ | PROT_WRITE, 0);
	ring->head = map_part(ring->fd, layout->ring_map_size, PROT_READ, layout->ring_offset);
	if (!ring->cursor || !ring->head)
		return -1;
	ring->position = ring->cursor->position;
	if (!(layout->flags & KTALLY_CAPTURE_FLIGHT))
		return 0;
	ring->descriptions = ktally_listing_new(ring->fd, KTALLY_IOC_DESCRIBE);
	return ring->descriptions ? 0 : -1;
}

struct ktally_reader *ktally_reader_from_capture(int capture)
{
	struct ring_reader *ring = ktally_allocate(1, sizeof(*ring));

	if (!ring)
		return NULL;
	ring->reader = (struct ktally_reader){ .next = next_in_ring, .release = release_ring };
	ring->fd = capture;
	if (!attach(ring))
		return &ring->reader;
	ktally_reader_free(&ring->reader);
	return NULL;
}
