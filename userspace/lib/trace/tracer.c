// SPDX-License-Identifier: MIT
/* This process's connection for spans, and the life of each thread's ring. */
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <lib/count/provider.h>
#include "thread_ring.h"
#include <lib/core/request.h>
#include <lib/core/unload.h>

#define EXIT_ROUNDS	2
#define RETRY_NS	100000000

static const uint32_t no = false, unknown = true;

/* Until the first span has connected, it has to be let through. */
const uint32_t *ktally_listening = &unknown;

__thread struct thread_ring ktally_this_thread;

/* Under the provider's lock. Threads read @fd, @generation and @id_prefix without it. */
static struct {
	int fd;
	uint32_t generation;	/* 0 before the first connection, and in a new child */
	uint32_t last_generation;
	uint64_t cookie;
	uint64_t id_prefix;
	uint32_t name_base;
	struct ktally_trace layout;
	void *page;

	struct ktally_queue threads;	/* those with a ring */
	pthread_key_t exit_key;
	bool has_exit_key;
} tracer = { .fd = -1 };

/* A signal handler may fork in the middle of a write, which then goes to the sink. */
static void detach(struct thread_ring *thread)
{
	static struct ktally_thread_head nowhere;
	void *ring = thread->shared;

	if (!thread->mask)
		return;
	thread->mask = 0;
	thread->events = &thread->sink;
	thread->shared = &nowhere;
	ktally_slow_down(thread);
	ktally_queue_remove(&tracer.threads, &thread->link);
	munmap(ring, tracer.layout.ring_map_size);
}

/* The ring stays for one more round, for the spans in the program's own destructors. */
static void on_thread_exit(void *context)
{
	struct thread_ring *thread = context;

	if (++thread->exit_rounds < EXIT_ROUNDS && !pthread_setspecific(tracer.exit_key, thread))
		return;
	ktally_provider_lock();
	thread->exit_rounds = EXIT_ROUNDS;
	detach(thread);
	ktally_provider_unlock();
	ktally_instruments_free(thread);
}

/* A mapping that stayed would keep the parent's provider alive. */
static void forget_parent(void)
{
	while (tracer.threads.first)
		detach(ktally_queue_first(&tracer.threads));
	ktally_listening = &unknown;
	if (tracer.page)
		munmap(tracer.page, tracer.layout.page_size);
	tracer.page = NULL;
	tracer.fd = -1;
	tracer.generation = 0;
	tracer.id_prefix = 0;
	ktally_names_start_again();
}

/* Lets go of the module's memory, and leaves zeros for any thread that still looks. */
static void blank(void *address, size_t size)
{
	(void)mmap(address, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED,
		   -1, 0);
}

/* A plug-in's threads outlive our code, so nothing would free their rings. */
__attribute__((destructor(KTALLY_UNLOAD_TRACER))) static void stop_on_unload(void)
{
	struct thread_ring *thread;

	if (!ktally_is_unloading())
		return;
	ktally_provider_lock();
	if (tracer.has_exit_key)
		pthread_key_delete(tracer.exit_key);
	tracer.has_exit_key = false;
	if (tracer.page)
		blank(tracer.page, tracer.layout.page_size);
	detach(&ktally_this_thread);
	for (thread = ktally_queue_first(&tracer.threads); thread;
	     thread = ktally_queue_next(&thread->link))
		blank(thread->shared, tracer.layout.ring_map_size);
	ktally_provider_unlock();
}

static bool watch_exit(struct thread_ring *thread)
{
	if (!tracer.has_exit_key)
		tracer.has_exit_key = !pthread_key_create(&tracer.exit_key, on_thread_exit);
	return tracer.has_exit_key && !pthread_setspecific(tracer.exit_key, thread);
}

/* Have what the thread holds freed when it ends. */
bool ktally_tracer_watch_exit(struct thread_ring *thread)
{
	bool watched;

	ktally_provider_lock();
	watched = watch_exit(thread);
	ktally_provider_unlock();
	return watched;
}

static void *map_page(int fd)
{
	struct ktally_trace *layout = &tracer.layout;
	void *page;

	layout->req.flags = KTALLY_HAS_CYCLES ? KTALLY_TRACE_CYCLES : 0;
	if (fd < 0 || ktally_request(fd, KTALLY_IOC_TRACE, &layout->req, sizeof(*layout)))
		return NULL;
	page = mmap(NULL, layout->page_size, PROT_READ, MAP_SHARED | MAP_POPULATE, fd,
		    layout->page_offset);
	return page == MAP_FAILED ? NULL : page;
}

/* After a daemon has closed our descriptor, the old page stays: other threads are reading it. */
void ktally_tracer_connect_locked(void)
{
	int fd = ktally_provider_connect();
	uint64_t cookie = ktally_provider_cookie();
	struct thread_ring *thread;

	if (tracer.generation && tracer.cookie == cookie)
		return;
	ktally_provider_on_fork(forget_parent);
	tracer.cookie = cookie;
	tracer.page = map_page(fd);
	__atomic_store_n(&tracer.fd, tracer.page ? fd : -1, __ATOMIC_RELAXED);
	tracer.name_base = ktally_names_start_again();
	__atomic_store_n(&tracer.id_prefix, (cookie % INT32_MAX + 1) << 32, __ATOMIC_RELAXED);
	__atomic_store_n(&tracer.generation, ++tracer.last_generation, __ATOMIC_RELAXED);
	__atomic_store_n(&ktally_listening, tracer.page ? tracer.page : &no, __ATOMIC_RELEASE);
	/* Their rings will not hear of new names. At worst this misses, and they move later. */
	for (thread = ktally_queue_first(&tracer.threads); thread;
	     thread = ktally_queue_next(&thread->link))
		ktally_slow_down(thread);
}

static void attach(struct thread_ring *thread)
{
	int fd = !watch_exit(thread) ? -1 : ktally_request_bare(tracer.fd, KTALLY_IOC_THREAD);
	char *ring;

	if (fd < 0)
		return;
	ring = mmap(NULL, tracer.layout.ring_map_size, PROT_READ | PROT_WRITE,
		    MAP_SHARED | MAP_POPULATE, fd, 0);
	close(fd);
	if (ring == MAP_FAILED)
		return;
	thread->shared = (struct ktally_thread_head *)ring;
	thread->events = (struct ktally_event *)(ring + tracer.layout.events_offset);
	thread->mask = tracer.layout.nr_events - 1;
	thread->cycles = tracer.layout.cycles;
	thread->head = 0;
	thread->rang_at = 0;
	thread->first_id = KTALLY_SPAN_ID(thread->shared->thread, 0);
	thread->name_base = tracer.name_base;
	thread->tag_changed = thread->tag || thread->tag_is_zero;
	thread->depth = 0;
	thread->dropped_at = 0;
	ktally_slow_down(thread);
	ktally_queue_append(&tracer.threads, &thread->link, thread);
}

/* Return whether the thread has a ring. It gets one once someone listens. */
bool ktally_tracer_attach(struct thread_ring *thread)
{
	uint32_t generation = __atomic_load_n(&tracer.generation, __ATOMIC_RELAXED);

	if (thread->exit_rounds == EXIT_ROUNDS)
		return false;
	if (generation && thread->generation == generation &&
	    (thread->mask || ktally_clock_ns(CLOCK_MONOTONIC) < thread->retry_at))
		return thread->mask;
	ktally_provider_lock();
	ktally_tracer_connect_locked();
	detach(thread);
	if (ktally_is_listening()) {
		attach(thread);
		thread->generation = tracer.generation;
		thread->retry_at = ktally_clock_ns(CLOCK_MONOTONIC) + RETRY_NS;
	}
	ktally_provider_unlock();
	return thread->mask;
}

void ktally_tracer_ring_doorbell(uint32_t flags)
{
	struct ktally_request request = { .flags = flags };
	int fd = __atomic_load_n(&tracer.fd, __ATOMIC_RELAXED);

	if (ktally_provider_may_be(fd))
		ktally_request(fd, KTALLY_IOC_DOORBELL, &request, sizeof(request));
}

/* Call ktally_tracer_connect_locked() first. It fails only if the module refuses. */
int ktally_tracer_declare_locked(const struct ktally_record_object *object, uint64_t owner)
{
	struct ktally_declare request = { .record = (uintptr_t)object, .owner = owner };

	if (tracer.fd < 0)
		return 0;
	return ktally_request(tracer.fd, object ? KTALLY_IOC_DECLARE : KTALLY_IOC_FORGET,
			      &request.req, sizeof(request));
}

void ktally_tracer_declare(const struct ktally_record_object *object, uint64_t owner)
{
	int saved_errno = errno;

	ktally_provider_lock();
	ktally_tracer_connect_locked();
	ktally_tracer_declare_locked(object, owner);
	ktally_provider_unlock();
	errno = saved_errno;
}

void ktally_tracer_forget(uint64_t owner)
{
	ktally_tracer_declare(NULL, owner);
}

/* Makes this process's job ids its own, and leaves bit 63 to the kernel's. */
uint64_t ktally_tracer_id_prefix(void)
{
	int saved_errno = errno;

	if (!__atomic_load_n(&tracer.id_prefix, __ATOMIC_RELAXED)) {
		ktally_provider_lock();
		ktally_tracer_connect_locked();
		ktally_provider_unlock();
	}
	errno = saved_errno;
	return __atomic_load_n(&tracer.id_prefix, __ATOMIC_RELAXED);
}
