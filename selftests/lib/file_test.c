// SPDX-License-Identifier: GPL-2.0
/* The library's reader on capture files, whole, cut and damaged. */
#include <sys/mman.h>

#include "recording.h"

FIXTURE(file) {
	char *bytes;
	size_t size;
	size_t ends[16];	/* of the header and of each record */
	int nr_records;
};

FIXTURE_SETUP(file)
{
	FILE *stream = open_memstream(&self->bytes, &self->size);
	const struct ktally_record *record;
	struct recording capture;

	start(&capture, open_fresh(), "test.*", HOUR, NULL);
	count_in_child("hits", 42);
	MUST(stream && !ktally_capture_stop(capture.fd));
	fwrite(ktally_file_header(), sizeof(struct ktally_file_header), 1, stream);
	self->ends[0] = ftell(stream);
	while (ktally_reader_next(capture.reader, &record) > 0) {
		fwrite(record, record->size, 1, stream);
		self->ends[++self->nr_records] = ftell(stream);
	}
	MUST(!fclose(stream));
}

FIXTURE_TEARDOWN(file)
{
	free(self->bytes);
}

static int file_of(const char *bytes, size_t size)
{
	int fd = memfd_create("capture", 0);

	MUST(fd >= 0 && pwrite(fd, bytes, size, 0) == (ssize_t)size);
	return fd;
}

/* Return how many records are good, with errno 0 if the file is whole. */
static int count_records(const char *bytes, size_t size)
{
	int fd = file_of(bytes, size), count = 0, ret = -1, error;
	struct ktally_reader *reader = ktally_reader_from_file(fd);
	const struct ktally_record *record;
	struct ktally_entry entry;

	while (reader && (ret = ktally_reader_next(reader, &record)) > 0) {
		if (record->type == KTALLY_RECORD_COUNTER && ktally_entry_decode(record, &entry))
			break;
		count++;
	}
	error = ret ? errno : 0;
	ktally_reader_free(reader);
	close(fd);
	errno = error;
	return count;
}

TEST_F(file, reads_back_through_a_pipe_a_byte_at_a_time)
{
	struct recording copy = { 0 };
	pid_t writer;
	int ends[2];

	ASSERT_EQ(0, pipe2(ends, O_DIRECT));
	writer = must_fork();
	if (!writer) {
		for (size_t i = 0; i < self->size; i++)
			MUST(write(ends[1], &self->bytes[i], 1) == 1);
		_exit(0);
	}
	copy.reader = ktally_reader_from_file(ends[0]);
	ASSERT_NE(NULL, copy.reader);
	ASSERT_TRUE(drain(&copy));
	EXPECT_EQ(42, delta_of(&copy, "test.hits"));
	EXPECT_EQ(2, copy.samples);
	EXPECT_EQ(0, reap(writer));
}

TEST_F(file, reads_up_to_a_cut_at_any_byte)
{
	int whole = 0;

	for (size_t size = 0; size < self->size; size++) {
		whole += size == self->ends[whole + 1];
		ASSERT_EQ(whole, count_records(self->bytes, size));
		ASSERT_TRUE(failed_with(ENODATA, "cut short"));
	}
	EXPECT_EQ(self->nr_records, count_records(self->bytes, self->size));
	EXPECT_EQ(0, errno);
}

TEST_F(file, refuses_what_follows_the_stop_record)
{
	char *twice = malloc(2 * self->size);

	ASSERT_NE(NULL, twice);
	memcpy(mempcpy(twice, self->bytes, self->size), self->bytes, self->size);
	EXPECT_EQ(self->nr_records, count_records(twice, 2 * self->size));
	EXPECT_TRUE(failed_with(EBADMSG, "a second capture"));
	EXPECT_EQ(self->nr_records, count_records(twice, self->size + 1));
	EXPECT_TRUE(failed_with(EBADMSG, "other data follows"));
	free(twice);
}

TEST_F(file, says_what_is_wrong_with_a_header)
{
	EXPECT_EQ(0, count_records("time,value\n", 11));
	EXPECT_TRUE(failed_with(EBADMSG, "not a ktally capture"));
	((struct ktally_file_header *)self->bytes)->version = 9;
	EXPECT_EQ(0, count_records(self->bytes, self->size));
	EXPECT_TRUE(failed_with(ENOTSUP, "version 9"));
	self->bytes[6] = '\n';
	EXPECT_EQ(0, count_records(self->bytes, self->size));
	EXPECT_TRUE(failed_with(EBADMSG, "text mode"));
}

TEST_F(file, stops_at_a_damaged_record)
{
	struct ktally_record_counter *counter = (void *)(self->bytes + self->ends[2]);
	const uint32_t size = counter->head.size, bad_sizes[] = { 0, 8, 24, size + 1, 1U << 31 };

	ASSERT_EQ(KTALLY_RECORD_COUNTER, counter->head.type);
	for (size_t i = 0; i < ARRAY_SIZE(bad_sizes); i++) {
		counter->head.size = bad_sizes[i];
		EXPECT_EQ(2, count_records(self->bytes, self->size));
		EXPECT_TRUE(failed_with(EBADMSG, "damaged"));
	}
	counter->head.size = size;
	memset(counter->text, 'x', size - sizeof(*counter));
	EXPECT_EQ(2, count_records(self->bytes, self->size));
	EXPECT_TRUE(failed_with(EBADMSG, "lacks its key"));
	counter->head.type = 999;
	EXPECT_EQ(self->nr_records, count_records(self->bytes, self->size));
}

TEST_HARNESS_MAIN
