// SPDX-License-Identifier: GPL-2.0
/*
 * Times a span beside two reads of the cycle counter, and with nobody listening.
 *
 * It runs the library's own code on any machine, with no module: this file takes
 * the place of open(), ioctl() and mmap(), hands out plain memory as the thread's
 * ring, and empties it at the doorbell. So it times the thread's side alone.
 */
#include <err.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <ktally.h>
#include <linux/ktally.h>

#include "bench.h"

#define SPANS		30000
#define NR_EVENTS	16384
#define PAGE		65536
#define RING_SIZE	(PAGE + NR_EVENTS * sizeof(struct ktally_event))

enum method { CYCLE_READS, RECORDED, RECORDED_BY_NAME, UNHEARD, NR_METHODS };

static struct ktally_thread_head *ring;
static struct ktally_trace_page *page;

int open(const char *file, int oflag, ...)
{
	return openat(AT_FDCWD, strcmp(file, KTALLY_DEVICE) ? file : "/dev/zero", oflag, 0);
}

void *mmap(void *addr, size_t len, int prot, int flags, int fd, off_t offset)
{
	void *memory = aligned_alloc(PAGE, len);

	if (addr || !memory || fd < 0 || offset || !prot || !(flags & MAP_SHARED))
		errx(1, "an unexpected mapping");
	memset(memory, 0, len);
	if (len == RING_SIZE) {
		ring = memory;
	} else {
		page = memory;
		page->listening = 1;
	}
	return memory;
}

int ioctl(int fd, unsigned long request, ...)
{
	va_list args;
	void *arg;

	va_start(args, request);
	arg = va_arg(args, void *);
	va_end(args);
	if (request == KTALLY_IOC_INFO)
		*(struct ktally_info *)arg = (struct ktally_info){
			.cookie = 1, .abi_version = KTALLY_ABI_VERSION, .slab_size = PAGE
		};
	if (request == KTALLY_IOC_TRACE)
		*(struct ktally_trace *)arg = (struct ktally_trace){
			.page_size = PAGE, .ring_map_size = RING_SIZE, .events_offset = PAGE,
			.nr_events = NR_EVENTS, .cycles = 1,
		};
	if (request == KTALLY_IOC_DOORBELL)
		ring->tail = ring->head;
	return request == KTALLY_IOC_THREAD ? dup(fd) : 0;
}

static inline void read_cycles(void)
{
#if defined(__x86_64__)
	__asm__ volatile("rdtsc" : : : "rax", "rdx");
#elif defined(__aarch64__)
	__asm__ volatile("mrs x15, cntvct_el0" : : : "x15");
#else
	errx(0, "spans use the clock on this architecture");
#endif
}

static inline void span_by_name(const char *name)
{
	KTALLY_SPAN("bench", name);
}

static inline void span_by_literal(void)
{
	KTALLY_SPAN("bench", "literal");
}

static double time_batch(enum method method, const char *name)
{
	double start;

	page->listening = method != UNHEARD;
	start = now_ns();
	if (method == CYCLE_READS) {
		for (int i = 0; i < SPANS; i++) {
			read_cycles();
			read_cycles();
		}
	} else if (method == RECORDED_BY_NAME) {
		for (int i = 0; i < SPANS; i++)
			span_by_name(name);
	} else {
		for (int i = 0; i < SPANS; i++)
			span_by_literal();
	}
	return (now_ns() - start) / SPANS;
}

int main(int argc, char **argv)
{
	static const char *const titles[NR_METHODS] = {
		"cycle_reads", "literal", "run_time_name", "unheard"
	};
	const char *name = argc > 1 ? argv[1] : "convolution 12";
	double ns[NR_METHODS][BATCHES];

	ktally_instant("bench", "connect");
	if (!ring)
		errx(1, "the library did not take the ring");
	for (int batch = 0; batch < BATCHES; batch++)
		for (int method = 0; method < NR_METHODS; method++)
			ns[method][batch] = time_batch(method, name);
	if (ring->head != 1 + 2 * 2 * SPANS * BATCHES || ring->lost)
		errx(1, "the ring has the wrong number of events");

	for (int method = 0; method < NR_METHODS; method++)
		figure(median(ns[method]), "ns", "span.%s", titles[method]);
	return 0;
}
