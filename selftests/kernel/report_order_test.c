// SPDX-License-Identifier: GPL-2.0
/* A backend's reports and the capture's own samples share a ring, in which no count may fall. */
#include <stdatomic.h>

#include <ktally/backend.h>

#include "recording.h"

#define CHANGES		60
/* Reading these after the pushed counter gives a report the time to overtake the sample. */
#define PADDING		256

static atomic_bool done;

static void *push_until_done(void *backend)
{
	struct ktally_value reading = { .id = 1 };

	move_to_cpu(1);
	while (!done) {
		reading.value++;
		MUST(!ktally_backend_push(backend, 0, &reading, 1));
	}
	return NULL;
}

/* Each round ends with the pushed counter deselected. */
static unsigned int dips_in_rounds(int rounds, int changes, uint32_t flags)
{
	const struct ktally_backend_counter row = { 1, KTALLY_PUSHED, 0, { "test", "pushed" } };
	int fd = open_fresh();
	struct ktally_backend *backend =
		ktally_backend_register(&(struct ktally_backend_info){ "pusher", &row, 1 });
	unsigned int dips = 0;
	pthread_t pusher;

	MUST(backend && ktally_counter_register(INFO("test", "padding", .cores = PADDING)));
	MUST(!pthread_create(&pusher, NULL, push_until_done, backend));
	move_to_cpu(0);
	while (rounds--) {
		struct recording capture;

		start(&capture, fd, "test.*", HOUR, OPTIONS(.flags = flags));
		for (int i = 0; i < changes; i++)
			MUST(!select_one(capture.fd, "test.*", 0));
		MUST(!select_one(capture.fd, "test.padding", 0));
		finish(&capture);
		dips += track_of(&capture, "test.pushed")->dips;
		ktally_reader_free(capture.reader);
		close(capture.fd);
	}
	done = true;
	MUST(!pthread_join(pusher, NULL));
	return dips;
}

TEST(no_report_overtakes_the_sample_before_a_change)
{
	EXPECT_EQ(0, dips_in_rounds(1, CHANGES, 0));
}

TEST(a_deselected_counter_ends_on_its_last_report)
{
	EXPECT_EQ(0, dips_in_rounds(20, 0, KTALLY_CAPTURE_FLIGHT));
}

TEST_HARNESS_MAIN
