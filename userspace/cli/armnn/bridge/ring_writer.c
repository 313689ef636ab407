// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "armnn/bridge/ring_writer.h"
#include "util/allocate.h"
#include "util/message.h"

#define PAUSE_US	200
/* A second's worth. They are counted, as a clock would run on while the whole machine is paused. */
#define MAX_PAUSES	5000

struct relay_ring {
	struct ktally_thread_head *shared;
	struct ktally_event *events;
	uint32_t head;
	bool rang;	/* the doorbell, since the ring was last under half full */
};

static int fail(struct relay *relay, const char *why)
{
	if (!relay->complained)
		complain("%s: part of the timeline is left out: %s", relay->name, why);
	relay->complained = true;
	return -1;
}

static int request(struct relay *relay, unsigned int number, struct ktally_request *req,
		   size_t size)
{
	char why[KTALLY_WHY_SIZE] = "";
	int result;

	*req = (struct ktally_request){ .size = size, .why = (uintptr_t)why };
	result = ioctl(relay->device, number, req);
	req->why = 0;
	return result >= 0 || errno == ESRCH ? result : fail(relay, *why ? why : strerror(errno));
}

static void *map(struct relay *relay, int fd, size_t offset, size_t size, int protection)
{
	void *memory = mmap(NULL, size, protection, MAP_SHARED, fd, offset);

	if (memory != MAP_FAILED)
		return memory;
	fail(relay, strerror(errno));
	return NULL;
}

void relay_start(struct relay *relay)
{
	struct ktally_trace *layout = &relay->layout;

	if (!request(relay, KTALLY_IOC_TRACE, &layout->req, sizeof(*layout)))
		relay->page = map(relay, relay->device, layout->page_offset, layout->page_size,
				  PROT_READ);
}

void relay_declare(struct relay *relay, const struct ktally_record_object *object)
{
	struct ktally_declare declare = { .record = (uintptr_t)object };

	if (relay->page)
		request(relay, KTALLY_IOC_DECLARE, &declare.req, sizeof(declare));
}

static int open_thread(struct relay *relay, pid_t pid, pid_t tid)
{
	struct ktally_new_thread thread = { .pid = pid, .tid = tid };

	return request(relay, KTALLY_IOC_THREAD, &thread.req, sizeof(thread));
}

struct relay_ring *relay_open_ring(struct relay *relay, pid_t tid)
{
	struct relay_ring *ring;
	char *memory;
	int fd = -1;

	if (!relay->page)
		return NULL;
	if (relay->pid)
		fd = open_thread(relay, relay->pid, tid);
	/* A client that has gone already, or that is out of sight, appears under our own pid. */
	if (fd < 0)
		fd = open_thread(relay, getpid(), 0);
	if (fd < 0)
		return NULL;
	memory = map(relay, fd, 0, relay->layout.ring_map_size, PROT_READ | PROT_WRITE);
	close(fd);
	if (!memory)
		return NULL;
	ring = allocated(calloc(1, sizeof(*ring)));
	ring->shared = (struct ktally_thread_head *)memory;
	ring->events = (struct ktally_event *)(memory + relay->layout.events_offset);
	return ring;
}

static bool is_listening(const struct relay *relay)
{
	return __atomic_load_n(&relay->page->listening, __ATOMIC_RELAXED);
}

static bool await_room(struct relay *relay, struct relay_ring *ring, size_t count)
{
	for (int pauses = 0;; pauses++) {
		/* Pairs with the module's release: it is done with the events below its tail. */
		uint32_t used = ring->head - __atomic_load_n(&ring->shared->tail, __ATOMIC_ACQUIRE);
		bool crowded = used >= relay->layout.nr_events / 2;
		struct ktally_request doorbell;

		if (crowded && !ring->rang)
			request(relay, KTALLY_IOC_DOORBELL, &doorbell, sizeof(doorbell));
		ring->rang = crowded;
		if (used + count <= relay->layout.nr_events)
			return true;
		if (pauses == MAX_PAUSES || !is_listening(relay))
			return false;
		usleep(PAUSE_US);
	}
}

void relay_put(struct relay *relay, struct relay_ring *ring, const struct ktally_event *events,
	       size_t count, int64_t lead)
{
	if (!is_listening(relay))
		return;
	if (!await_room(relay, ring, count)) {
		ring->shared->lost += events[count - 1].type == KTALLY_EVENT_BEGIN;
		return;
	}
	while (count--) {
		struct ktally_event event = *events++;

		if (event_has_time(&event))
			event.value -= lead;
		ring->events[ring->head++ % relay->layout.nr_events] = event;
	}
	/* Pairs with the module's acquire: the events come before the head. */
	__atomic_store_n(&ring->shared->head, ring->head, __ATOMIC_RELEASE);
}

void relay_close_ring(struct relay *relay, struct relay_ring *ring)
{
	munmap(ring->shared, relay->layout.ring_map_size);
	free(ring);
}

void relay_stop(struct relay *relay)
{
	if (relay->page)
		munmap(relay->page, relay->layout.page_size);
}
