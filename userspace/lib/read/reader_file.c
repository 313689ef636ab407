// SPDX-License-Identifier: MIT
/* Reading a capture file, in constant memory. Nothing in it is trusted. */
#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "read.h"

/* The format's limit on a header or a record, which leaves later modules room to grow. */
#define MAX_PIECE_SIZE (64 << 10)

struct file_reader {
	struct ktally_reader reader;
	int fd;
	uint64_t offset;	/* in the file, of the buffer's first byte */
	size_t start, end;	/* of the unread bytes in the buffer */
	char buffer[4 * MAX_PIECE_SIZE] __attribute__((aligned(KTALLY_RECORD_ALIGN)));
};

const struct ktally_file_header *ktally_file_header(void)
{
	static const struct ktally_file_header header = {
		.magic = { 'K', 'T', 'A', 'L', 'L', 'Y', '\r', '\n' },
		.version = KTALLY_FILE_VERSION,
		.size = sizeof(header),
	};

	return &header;
}

static int refill(struct file_reader *file, size_t size)
{
	memmove(file->buffer, file->buffer + file->start, file->end - file->start);
	file->offset += file->start;
	file->end -= file->start;
	file->start = 0;
	while (file->end < size) {
		ssize_t got = read(file->fd, file->buffer + file->end,
				   sizeof(file->buffer) - file->end);

		if (!got)
			return ktally_fail(ENODATA,
					   "the file was cut short after %" PRIu64 " bytes",
					   file->offset + file->end);
		if (got > 0)
			file->end += got;
		else if (errno != EINTR)
			return ktally_fail_errno("read the file");
	}
	return 0;
}

/* The next @size bytes, or NULL. It may move what earlier calls returned. */
static const void *peek(struct file_reader *file, size_t size)
{
	if (file->end - file->start < size && refill(file, size))
		return NULL;
	return file->buffer + file->start;
}

static const void *take(struct file_reader *file, size_t size, size_t least)
{
	const void *piece;

	if (size < least || size > MAX_PIECE_SIZE || size % KTALLY_RECORD_ALIGN) {
		ktally_fail(EBADMSG, "the file is damaged at byte %" PRIu64 ": a size of %zu",
			    file->offset + file->start, size);
		return NULL;
	}
	piece = peek(file, size);
	if (piece)
		file->start += size;
	return piece;
}

static int next_in_file(struct ktally_reader *reader, const struct ktally_record **record)
{
	struct file_reader *file = (struct file_reader *)reader;
	const struct ktally_record *head = peek(file, sizeof(*head));

	*record = head ? take(file, head->size, sizeof(*head)) : NULL;
	return *record ? 1 : -1;
}

/* The caller may hold a pipe's other end, so this does not wait for it to close. */
static int check_end(struct ktally_reader *reader)
{
	struct file_reader *file = (struct file_reader *)reader;
	size_t magic_size = strlen(KTALLY_FILE_MAGIC);
	uint64_t offset = file->offset + file->start;

	if (file->start == file->end) {
		if (poll(&(struct pollfd){ file->fd, POLLIN, 0 }, 1, 0) < 1)
			return 0;
		if (refill(file, 1))
			return errno == ENODATA ? 0 : -1;
	}
	if (file->end - file->start >= magic_size &&
	    !memcmp(file->buffer + file->start, KTALLY_FILE_MAGIC, magic_size))
		return ktally_fail(EBADMSG, "a second capture starts at byte %" PRIu64, offset);
	return ktally_fail(EBADMSG, "other data follows the capture, from byte %" PRIu64, offset);
}

static int read_header(struct file_reader *file)
{
	const struct ktally_file_header *header = peek(file, sizeof(*header));
	size_t magic_size = file->end < sizeof(header->magic) ? file->end : sizeof(header->magic);

	if (memcmp(file->buffer, KTALLY_FILE_MAGIC, magic_size) != 0)
		return ktally_fail(EBADMSG, "this is not a ktally capture%s",
				   memcmp(file->buffer, KTALLY_FILE_MAGIC, strlen("KTALLY")) ? "" :
				   "; a copy in text mode has changed its line ends");
	if (!header)
		return -1;
	if (header->version != KTALLY_FILE_VERSION)
		return ktally_fail(ENOTSUP, "the file has format version %u; this ktally reads %u",
				   header->version, KTALLY_FILE_VERSION);
	return take(file, header->size, sizeof(*header)) ? 0 : -1;
}

struct ktally_reader *ktally_reader_from_file(int fd)
{
	struct file_reader *file = ktally_allocate(1, sizeof(*file));

	if (!file)
		return NULL;
	file->reader.next = next_in_file;
	file->reader.check_end = check_end;
	file->fd = fd;
	if (!read_header(file))
		return &file->reader;
	free(file);
	return NULL;
}
