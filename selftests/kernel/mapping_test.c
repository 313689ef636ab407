// SPDX-License-Identifier: GPL-2.0
/* Nothing that a process does to its mappings or descriptors reaches beyond its own data. */
#include <sys/prctl.h>

#include <ktally/backend.h>

#include "clean_records.h"
#include "raw.h"
#include "traced.h"

#define PAGE ((size_t)getpagesize())

static void scribble(void *memory, size_t size, unsigned int *seed)
{
	for (size_t i = 0; i < size / sizeof(uint32_t); i++)
		((uint32_t *)memory)[i] = rand_r(seed) % 4 ? rand_r(seed) % 16 : ~rand_r(seed);
}

TEST(a_scribbled_slab_spoils_only_the_shares_in_it)
{
	int fd = open_fresh(), alice = open_as(fd, ALICE), bob = open_as(fd, BOB);
	uint32_t shared = must_define(fd, "shared"), other = must_define(fd, "other");
	struct recording roots, bobs;
	unsigned int seed = 1;
	void *slab;

	ASSERT_EQ(0, join_at(alice, shared, 0));
	slab = must_map(alice, slab_size(fd), READ_WRITE, 0);
	start(&roots, fd, "test.*", MS, NULL);
	start(&bobs, bob, "test.*", MS, NULL);
	for (int round = 0; round < 5; round++) {
		scribble(slab, slab_size(fd), &seed);
		must_update(bob, shared, 0, 1);
		must_update(alice, other, 0, 1);
		await_samples(&bobs, 1);
	}
	munmap(slab, slab_size(fd));
	close(alice);
	finish(&roots);
	finish(&bobs);
	EXPECT_NE(5, delta_of(&roots, "test.shared"));
	EXPECT_EQ(5, delta_of(&roots, "test.other"));
	EXPECT_EQ(5, delta_of(&bobs, "test.shared"));
	EXPECT_EQ(0, track_of(&bobs, "test.shared")->dips);
	EXPECT_EQ(5, total_of(bob, "test.shared"));
}

static size_t count_events_of(const struct recording *recording, uint32_t process)
{
	size_t count = 0;

	for (size_t i = 0; i < recording->nr_kept; i++) {
		const struct ktally_record_events *record =
			kept_of_type(recording, i, KTALLY_RECORD_EVENTS);

		if (record && record->process == process)
			count += nr_events_in(record);
	}
	return count;
}

TEST(a_scribbled_thread_ring_costs_no_one_else_a_span)
{
	const uint32_t steps[] = { 700, -1, 16385, 1U << 31, 16384, 1U << 20, 3 };
	int fd = open_fresh(), alice = open_as(fd, ALICE);
	struct thread_ring ring = map_thread_ring(alice);
	struct recording capture;
	unsigned int seed = 1;
	uint32_t head = 0;

	start_tracing(&capture, fd);
	scribble(ring.events, ring.layout.nr_events * sizeof(*ring.events), &seed);
	for (size_t i = 0; i < ARRAY_SIZE(steps); i++) {
		/* The worker drains some of the true steps and some of the false. */
		uint32_t flags = i % 3 ? KTALLY_DOORBELL_URGENT : 0;

		head += steps[i];
		/* The worker may look at any time, and its answer must follow the false tail. */
		ring.shared->tail = head + 77;
		__atomic_store_n(&ring.shared->head, head, __ATOMIC_RELEASE);
		MUST(!ioctl(alice, KTALLY_IOC_DOORBELL, BARE_REQUEST(flags)));
		AWAIT(__atomic_load_n(&ring.shared->tail, __ATOMIC_ACQUIRE) == head);
		ktally_instant("app", "honest");
	}
	finish(&capture);
	EXPECT_EQ(700 + 16384 + 3, count_events_of(&capture, first_events(&capture)->process));
	EXPECT_EQ(700 + 16384 + 3 + ARRAY_SIZE(steps), census_of(&capture).events);
	EXPECT_EQ(0, capture.loss.lost_spans);
}

/* The start leaves such events in the ring, where it cannot drain them in passing. */
TEST(events_from_before_a_start_go_to_earlier_captures_alone)
{
	struct recording captures[3];
	int fd = open_fresh();

	for (size_t i = 0; i < ARRAY_SIZE(captures); i++) {
		start_tracing(&captures[i], fd);
		for (int n = 0; n < 300; n++)
			ktally_instant("app", "mark");
	}
	for (size_t i = 0; i < ARRAY_SIZE(captures); i++) {
		finish(&captures[i]);
		EXPECT_EQ(300 * (ARRAY_SIZE(captures) - i), census_of(&captures[i]).events);
	}
}

TEST(a_scribbled_cursor_leaves_the_ring_whole)
{
	const uint64_t far_lies[] = { UINT64_MAX, 1ULL << 63, 1ULL << 32, (1ULL << 40) + 3 };
	struct ktally_ring_cursor *cursor;
	struct recording liar, honest;
	const struct ktally_ring_head *head;
	struct ktally_status layout;
	unsigned int seed = 1;
	int fd = open_fresh();

	start(&liar, open_as(fd, ALICE), "*", MS, OPTIONS(.ring_size = 1));
	start(&honest, fd, "*", MS, NULL);
	drain_in_thread(&honest);
	layout = status_of(&liar);
	cursor = must_map(liar.fd, layout.cursor_size, READ_WRITE, 0);
	head = must_map(liar.fd, layout.ring_map_size, PROT_READ, layout.ring_offset);
	for (int round = 0; round < 40; round++) {
		uint64_t position = __atomic_load_n(&head->position, __ATOMIC_ACQUIRE);

		scribble(cursor + 1, layout.cursor_size - sizeof(*cursor), &seed);
		/* Behind, inside a record, ahead, and a whole ring off either way. */
		cursor->position = position + (round % 5 - 2) * (int64_t)(layout.ring_size - round);
		must_update(fd, KTALLY_ID_INFERENCES_RUN, 0, 1);
		is_readable(liar.fd, 0);
		await_samples(&honest, 1);
		MUST(!(head->position % KTALLY_RECORD_ALIGN) && head->position >= position);
	}
	/* These leave the liar's ring full, also when a new counter comes. */
	for (size_t i = 0; i < ARRAY_SIZE(far_lies); i++) {
		uint64_t lost = status_of(&liar).loss.lost;

		cursor->position = far_lies[i];
		count_in_child("hits", 1);
		AWAIT(status_of(&liar).loss.lost > lost);
	}
	finish(&honest);
	EXPECT_EQ(40, delta_of(&honest, "armnn_runtime.inferences_run"));
	EXPECT_EQ(ARRAY_SIZE(far_lies), delta_of(&honest, "test.hits"));
	EXPECT_EQ(0, honest.loss.lost);

	/* With the truth back in the cursor, even the liar gets its last sample and the end. */
	cursor->position = 1ULL << 63;
	ASSERT_EQ(0, ktally_capture_stop(liar.fd));
	/* No lie can give it more than one ring of room. */
	ASSERT_LE(head->position, 41ULL * layout.ring_size);
	ASSERT_EQ(0, head->position % KTALLY_RECORD_ALIGN);
	cursor->position = head->position;
	ASSERT_TRUE(is_readable(liar.fd, 0));
	EXPECT_NE(0, check_records((const char *)head + layout.data_offset +
				   cursor->position % layout.ring_size,
				   head->position - cursor->position) & 1 << KTALLY_RECORD_STOP);
}

/* One of each kind of mapping. */
FIXTURE(mapping) {
	int fd;
	size_t size;
	off_t offset;
	char *memory;
};

enum mapping_kind { SLAB, TRACE_PAGE, THREAD_RING, CURSOR, CAPTURE_RING };

FIXTURE_VARIANT(mapping) {
	enum mapping_kind kind;
	int protection;
};

FIXTURE_VARIANT_ADD(mapping, slab) { SLAB, READ_WRITE };
FIXTURE_VARIANT_ADD(mapping, trace_page) { TRACE_PAGE, PROT_READ };
FIXTURE_VARIANT_ADD(mapping, thread_ring) { THREAD_RING, READ_WRITE };
FIXTURE_VARIANT_ADD(mapping, cursor) { CURSOR, READ_WRITE };
FIXTURE_VARIANT_ADD(mapping, capture_ring) { CAPTURE_RING, PROT_READ };

FIXTURE_SETUP(mapping)
{
	int fd = open_fresh(), alice = open_as(fd, ALICE);
	struct ktally_trace trace = must_trace(alice);
	struct ktally_status ring;

	self->fd = dup(alice);
	self->size = trace.page_size;
	self->offset = variant->kind == TRACE_PAGE ? trace.page_offset : 0;
	if (variant->kind == SLAB) {
		MUST(!join_at(alice, KTALLY_ID_INFERENCES_RUN, 0));
		self->size = slab_size(fd);
	} else if (variant->kind == THREAD_RING) {
		MUST(dup2(ioctl(alice, KTALLY_IOC_THREAD, BARE_REQUEST(0)), self->fd) >= 0);
		self->size = trace.ring_map_size;
	} else if (variant->kind != TRACE_PAGE) {
		MUST(dup2(ktally_capture_open(alice, OPTIONS(.ring_size = 1)), self->fd) >= 0);
		MUST(!ktally_capture_status(self->fd, &ring));
		self->size = variant->kind == CURSOR ? ring.cursor_size : ring.ring_map_size;
		self->offset = variant->kind == CURSOR ? 0 : ring.ring_offset;
	}
	self->memory = must_map(self->fd, self->size, variant->protection, self->offset);
}

FIXTURE_TEARDOWN(mapping)
{
}

TEST_F(mapping, starts_as_zeros)
{
	/* A thread's ring holds its id and nothing else. */
	if (variant->kind == THREAD_RING)
		((struct ktally_thread_head *)self->memory)->thread = 0;
	EXPECT_TRUE(is_zero_padded(self->memory, 0, self->memory + self->size));
}

TEST_F(mapping, cannot_grow)
{
	int protection = variant->protection;

	EXPECT_EQ(MAP_FAILED, mmap(NULL, self->size + PAGE, protection, MAP_SHARED, self->fd,
				   self->offset));
	EXPECT_EQ(MAP_FAILED, mmap(NULL, PAGE, protection, MAP_SHARED, self->fd,
				   self->offset + self->size));
	EXPECT_EQ(MAP_FAILED, mremap(self->memory, self->size, self->size + PAGE, MREMAP_MAYMOVE));
	EXPECT_EQ(MAP_FAILED, mremap(self->memory, 0, self->size + PAGE, MREMAP_MAYMOVE));
	EXPECT_EQ(-1, remap_file_pages(self->memory, PAGE, 0, (self->offset + self->size) / PAGE,
				       0));
}

/* As a debugger would write, past the protection. */
static bool force_write(const void *address)
{
	int memory = open("/proc/self/mem", O_RDWR);

	MUST(memory >= 0);
	return pwrite64(memory, "x", 1, (uintptr_t)address) == 1;
}

TEST_F(mapping, is_writable_only_if_it_was_meant_to_be)
{
	bool writable = variant->protection & PROT_WRITE;
	char *last = self->memory + self->size - PAGE;

	EXPECT_EQ(writable, mmap(NULL, self->size, READ_WRITE, MAP_SHARED, self->fd,
				 self->offset) != MAP_FAILED);
	ASSERT_EQ(0, mprotect(last, PAGE, PROT_READ));
	EXPECT_EQ(writable, !mprotect(last, PAGE, READ_WRITE));
	EXPECT_EQ(writable, force_write(last));
	EXPECT_EQ(writable ? 'x' : 0, *last);
	EXPECT_EQ(MAP_FAILED, mmap(NULL, PAGE, READ_WRITE, MAP_PRIVATE, self->fd, self->offset));
	EXPECT_EQ(MAP_FAILED, mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE, self->fd, self->offset));
}

TEST_F(mapping, a_moved_remnant_keeps_its_page_and_its_charge)
{
	char *last = self->memory + self->size - PAGE, *moved, *usage;
	char *elsewhere = mmap(NULL, PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char mark = variant->protection & PROT_WRITE ? 'x' : 0;

	if (mark)
		*last = mark;
	for (int fd = 3; fd < 32; fd++)
		close(fd);
	if (last > self->memory)
		ASSERT_EQ(0, munmap(self->memory, last - self->memory));
	moved = mremap(last, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, elsewhere);
	ASSERT_EQ(elsewhere, moved);
	ASSERT_EQ(0, madvise(moved, PAGE, MADV_DONTNEED));
	EXPECT_EQ(mark, *moved);
	EXPECT_EQ(!!mark, !mprotect(moved, PAGE, READ_WRITE));

	usage = read_file(DEBUGFS "quotas");
	EXPECT_NE(NULL, strstr(usage, numbered("", ALICE)));
	free(usage);
	/* With large pages the mark is a count, which would stay in the user's name. */
	if (mark)
		*moved = 0;
	ASSERT_EQ(0, munmap(moved, PAGE));
	EXPECT_TRUE(quotas_are_unused());
}

/* Inheriting a descriptor and receiving it over a socket give the same open file. */
TEST(a_passed_descriptor_has_its_openers_rights_and_no_more)
{
	int fd = open_fresh(), alice = open_as(fd, ALICE), reopened;
	uint32_t id = must_define(fd, "hits");
	struct recording capture;
	struct ktally_info info;

	must_update(fd, id, 0, 100);
	must_update(alice, id, 0, 1);

	/* Not even root sees more through it. */
	start(&capture, alice, "test.*", HOUR, NULL);
	finish(&capture);
	EXPECT_EQ(1, track_of(&capture, "test.hits")->last);

	ASSERT_EQ(0, setuid(BOB));
	must_trace(alice);
	EXPECT_EQ(-1, ioctl(alice, KTALLY_IOC_THREAD, REQUEST(ktally_new_thread, .pid = 1)));
	EXPECT_EQ(EPERM, errno);
	EXPECT_EQ(-1, ioctl(fd, KTALLY_IOC_BACKEND,
			    REQUEST(ktally_backend_create, .req.flags = KTALLY_BACKEND_SYSTEM,
				    .name = ADDRESS("mine"))));
	EXPECT_EQ(EPERM, errno);

	/* What comes of root's descriptor is the caller's own. */
	reopened = ioctl(fd, KTALLY_IOC_REOPEN, BARE_REQUEST(0));
	ASSERT_EQ(0, ktally_get_info(reopened, &info));
	EXPECT_EQ(0, info.state & KTALLY_INFO_PRIVILEGED);
	EXPECT_EQ(0, total_of(reopened, "test.hits"));
}

/* Leave 0xa5 in the memory that the module's next buffers are likely to get. */
static void soil_the_heap(int fd)
{
	static char dirt[32768];

	memset(dirt, 0xa5, sizeof(dirt));
	for (size_t size = KTALLY_MAX_RECORD_SIZE; size <= sizeof(dirt); size *= 8)
		MUST(ktally_read_totals(fd, (void *)dirt, size / sizeof(struct ktally_value)));
}

static unsigned int check_list(int fd, int session, unsigned int number)
{
	static uint64_t buffer[4096];
	struct ktally_list *list =
		REQUEST(ktally_list, .buffer = ADDRESS(buffer), .size = sizeof(buffer));
	unsigned int types = 0;

	do {
		soil_the_heap(session);
		MUST(!ioctl(fd, number, list));
		types |= check_records(buffer, list->used);
	} while (list->used);
	return types;
}

static unsigned int check_unread(struct recording *capture)
{
	const struct ktally_record *record;
	unsigned int types = 0;

	while (ktally_reader_next(capture->reader, &record) > 0)
		types |= check_records(record, record->size);
	return types;
}

/* Events of all ones, in a ring that has wrapped, lie under whatever is written next. */
static void soil_the_ring(struct recording *capture, int fd, const struct thread_ring *ring)
{
	for (uint32_t done = 0; done < status_of(capture).ring_size; done += 64 * 16) {
		uint32_t head = ring->shared->head + 64;

		__atomic_store_n(&ring->shared->head, head, __ATOMIC_RELEASE);
		MUST(!ioctl(fd, KTALLY_IOC_DOORBELL, BARE_REQUEST(KTALLY_DOORBELL_URGENT)));
		AWAIT(__atomic_load_n(&ring->shared->tail, __ATOMIC_ACQUIRE) == head);
		check_unread(capture);
	}
}

TEST(no_record_carries_stale_memory)
{
	const struct ktally_backend_counter row = { 1, KTALLY_PUSHED, 0, { "test", "pushed" } };
	int fd = open_fresh(), tracer = ktally_open();
	struct thread_ring ring = map_thread_ring(tracer);
	struct ktally_backend *backend;
	struct recording capture;
	struct ktally_record record[KTALLY_MAX_RECORD_SIZE / sizeof(struct ktally_record)];
	struct ktally_job job;
	unsigned int types;

	prctl(PR_SET_NAME, "short");
	start(&capture, fd, "*", HOUR, OPTIONS(.flags = KTALLY_CAPTURE_SPANS, .ring_size = 16384));
	types = check_unread(&capture);
	memset(ring.events, 0xff, ring.layout.nr_events * sizeof(*ring.events));
	soil_the_ring(&capture, tracer, &ring);

	/* Names of each length modulo 8. */
	for (int length = 1; length <= 8; length++) {
		const char *name = &"abcdefgh"[8 - length];
		uint32_t id;

		MUST(!ktally_define(fd, INFO("test", name, .set = name), &id));
		soil_the_heap(fd);
		MUST(!ioctl(fd, KTALLY_IOC_LOOKUP,
			    REQUEST(ktally_lookup, .record = ADDRESS(record), .id = id)));
		check_records(record, record->size);
	}
	backend = ktally_backend_register(&(struct ktally_backend_info){ "unit", &row, 1 });
	MUST(backend && !ktally_backend_push(backend, 0, &(struct ktally_value){ 1, 0, 5 }, 1));
	ktally_job_submit(&job, backend, "job", 0);
	ktally_job_begin(&job, 0);
	MUST(!declare_label(tracer, 64, 0, NULL) && !select_one(capture.fd, "*", HOUR / 2));
	ring.shared->lost++;
	ring.shared->head++;
	MUST(!ktally_capture_stop(capture.fd));

	types |= check_unread(&capture) | check_list(capture.fd, fd, KTALLY_IOC_DESCRIBE) |
		 check_list(fd, fd, KTALLY_IOC_LIST) | check_list(fd, fd, KTALLY_IOC_LIST_GROUPS) |
		 check_list(fd, fd, KTALLY_IOC_LIST_PROVIDERS);
	EXPECT_EQ((2U << KTALLY_RECORD_PROVIDER) - 2, types);
}

TEST_HARNESS_MAIN
