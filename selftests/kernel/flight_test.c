// SPDX-License-Identifier: GPL-2.0
/* A flight recorder keeps its spans and their names, and counts those that it overwrites. */
#include "raw.h"
#include "traced.h"

#define RING_SIZE	(128 << 10)
#define NR_PROCESSES	8
/* The events of all processes fill an eighth of the ring. Their names are larger than the ring. */
#define NR_NAMES	100
#define NAME_SIZE	256

static void start_flight(struct recording *recording, int fd)
{
	start(recording, fd, "none.*", HOUR,
	      OPTIONS(.flags = KTALLY_CAPTURE_SPANS | KTALLY_CAPTURE_FLIGHT,
		      .ring_size = RING_SIZE));
}

/* To the module, each descriptor is a process. */
static int declare_names(int fd, uint32_t count, uint32_t size)
{
	int process = open_as(fd, ALICE);
	union {
		struct ktally_record_object object;
		char room[KTALLY_MAX_OBJECT_SIZE];
	} name = { .room = "" };

	must_trace(process);
	name.object.head = (struct ktally_record){ size, KTALLY_RECORD_OBJECT };
	name.object.type = KTALLY_OBJECT_NAME;
	for (name.object.guid = 1; name.object.guid <= count; name.object.guid++)
		MUST(!ioctl(process, KTALLY_IOC_DECLARE,
			    REQUEST(ktally_declare, .record = ADDRESS(&name))));
	return process;
}

/* A thread writes events of this type, with each name in turn, and exits. */
static void write_events(int process, uint16_t type, uint32_t count)
{
	struct thread_ring ring = map_thread_ring(process);

	for (uint32_t i = 0; i < count; i++)
		ring.events[i] = (struct ktally_event){ now_ns(), i % NR_NAMES + 1, type };
	__atomic_store_n(&ring.shared->head, count, __ATOMIC_RELEASE);
	MUST(!munmap(ring.shared, ring.layout.ring_map_size));
}

/* Each must have its name. */
static uint64_t count_named_events(const struct recording *recording)
{
	uint64_t count = 0;

	for (size_t i = 0; i < recording->nr_kept; i++) {
		const struct ktally_record_events *record =
			kept_of_type(recording, i, KTALLY_RECORD_EVENTS);

		for (size_t n = 0; record && n < nr_events_in(record); n++, count++)
			object_of(recording, i, record->process, KTALLY_OBJECT_NAME,
				  record->events[n].name);
	}
	return count;
}

static uint64_t count_objects(const struct recording *recording)
{
	uint64_t count = 0;

	for (size_t i = 0; i < recording->nr_kept; i++)
		count += !!kept_of_type(recording, i, KTALLY_RECORD_OBJECT);
	return count;
}

FIXTURE(names) {
};

FIXTURE_VARIANT(names) {
	bool exit;
	int nr_busy;
};

FIXTURE_VARIANT_ADD(names, of_live_processes) { false, NR_PROCESSES };
FIXTURE_VARIANT_ADD(names, of_exited_processes) { true, NR_PROCESSES };
FIXTURE_VARIANT_ADD(names, of_idle_processes) { false, 1 };
FIXTURE_VARIANT_ADD(names, of_idle_processes_that_exit) { true, 1 };

FIXTURE_SETUP(names)
{
}

FIXTURE_TEARDOWN(names)
{
}

TEST_F(names, push_out_no_span)
{
	int fd = open_fresh(), processes[NR_PROCESSES];
	struct recording flight;

	start_flight(&flight, fd);
	for (int i = 0; i < NR_PROCESSES; i++) {
		processes[i] = declare_names(fd, NR_NAMES, NAME_SIZE);
		if (i < variant->nr_busy)
			write_events(processes[i], KTALLY_EVENT_INSTANT, NR_NAMES);
		if (variant->exit)
			close(processes[i]);
	}
	MUST(!ktally_capture_stop(flight.fd));
	/* The reader may come after the processes have gone. */
	for (int i = 0; i < NR_PROCESSES && !variant->exit; i++)
		close(processes[i]);
	finish(&flight);
	EXPECT_EQ(variant->nr_busy * NR_NAMES, count_named_events(&flight));
	EXPECT_EQ(variant->nr_busy * NR_NAMES, count_objects(&flight));
	EXPECT_EQ(0, flight.loss.left_out);
}

TEST(recorded_and_overwritten_spans_add_up)
{
	static const uint16_t types[] = {
		KTALLY_EVENT_BEGIN, KTALLY_EVENT_END, KTALLY_EVENT_SPAN_AT, KTALLY_EVENT_INSTANT
	};
	const uint32_t each = RING_SIZE / sizeof(struct ktally_event);
	struct recording flight;
	int fd = open_fresh();

	start_flight(&flight, fd);
	for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
		int process = declare_names(fd, NR_NAMES, NAME_SIZE);

		write_events(process, types[i], each);
		close(process);
	}
	finish(&flight);
	EXPECT_GT(count_named_events(&flight), each * 9 / 10);
	EXPECT_EQ(3 * each, count_named_events(&flight) + flight.causes.spans_overwritten);
	EXPECT_EQ(0, flight.loss.lost_spans);
	/* Only the last process has events in the ring. */
	EXPECT_EQ(NR_NAMES, count_objects(&flight));
}

/* Each process leaves 12 MiB of names, and the recorder has room for 32 MiB. */
static void leave_many_names(int fd, uint32_t events)
{
	int process = declare_names(fd, 12 << 10, KTALLY_MAX_OBJECT_SIZE);

	write_events(process, KTALLY_EVENT_INSTANT, events);
	close(process);
}

TEST(names_are_freed_with_their_spans_and_have_a_limit)
{
	const uint32_t whole_ring = RING_SIZE / sizeof(struct ktally_event);
	struct recording flight;
	int fd = open_fresh();

	start_flight(&flight, fd);
	for (int i = 0; i < 3; i++)
		leave_many_names(fd, whole_ring);
	leave_many_names(fd, 1);
	EXPECT_EQ(0, status_of(&flight).loss.left_out);
	leave_many_names(fd, 1);
	EXPECT_EQ(1, status_of(&flight).loss.left_out);
	ktally_reader_free(flight.reader);
	close(flight.fd);
	EXPECT_TRUE(quotas_are_unused());
}

TEST(a_forgotten_timeline_is_kept_with_its_events)
{
	int fd = open_fresh(), process = declare_names(fd, NR_NAMES, NAME_SIZE);
	struct recording flight;

	start_flight(&flight, fd);
	MUST(!declare_label(process, NAME_SIZE, 7, NULL));
	write_events(process, KTALLY_EVENT_INSTANT, 1);
	MUST(!ioctl(process, KTALLY_IOC_FORGET, REQUEST(ktally_declare, .owner = 7)));
	finish(&flight);
	EXPECT_EQ(1, count_named_events(&flight));
	EXPECT_EQ(NR_NAMES + 1, count_objects(&flight));
}

TEST_HARNESS_MAIN
