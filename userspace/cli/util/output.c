// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/allocate.h"
#include "util/message.h"
#include "util/output.h"

struct output *output_open(const char *path)
{
	const int flags = O_WRONLY | O_CREAT | O_CLOEXEC | O_NOCTTY;
	struct output *output = allocated(calloc(1, sizeof(*output)));

	output->end = output->buffer;
	if (!strcmp(path, "-")) {
		output->name = "standard output";
		output->fd = STDOUT_FILENO;
		return output;
	}
	output->name = path;
	output->fd = open(path, flags | O_EXCL, 0666);
	output->created = output->fd >= 0;
	if (!output->created && errno == EEXIST)
		output->fd = open(path, flags, 0666);
	if (output->fd < 0)
		die("cannot write to %s: %m", path);
	return output;
}

bool output_is_file(const struct output *output, int fd)
{
	struct stat ours, other;

	return !fstat(output->fd, &ours) && !fstat(fd, &other) && S_ISREG(ours.st_mode) &&
	       ours.st_dev == other.st_dev && ours.st_ino == other.st_ino;
}

bool output_refuse_terminal(const struct output *output)
{
	if (!isatty(output->fd))
		return false;
	complain("a capture is binary; send it to a file or a pipe, not to a terminal");
	return true;
}

void output_begin(struct output *output)
{
	struct stat status;

	/* A limit on file size is then an error like a full disk. */
	signal(SIGXFSZ, SIG_IGN);
	if (output->fd != STDOUT_FILENO && !fstat(output->fd, &status) &&
	    S_ISREG(status.st_mode) && ftruncate(output->fd, 0))
		output->error = errno;
}

void output_abandon(struct output *output)
{
	if (output->created)
		unlink(output->name);
	output_close(output);
}

static void write_all(struct output *output, const char *next, const char *end)
{
	while (next < end && !output->error) {
		ssize_t size = end - next;

		if (output->await_room && !output->await_room(output->context)) {
			output->error = ETIMEDOUT;
			break;
		}
		/* A pipe that polls writable takes this much without blocking. */
		size = write(output->fd, next, output->await_room ? MIN(size, PIPE_BUF) : size);
		if (size < 0) {
			output->error = errno;
			break;
		}
		next += size;
		output->written += size;
	}
}

void output_flush(struct output *output)
{
	static const char escape[] = "\\u003c";
	const char *next = output->buffer, *markup;

	while (output->escape_markup && (markup = memchr(next, '<', output->end - next))) {
		write_all(output, next, markup);
		write_all(output, escape, escape + strlen(escape));
		next = markup + 1;
	}
	write_all(output, next, output->end);
	output->end = output->buffer;
}

void output_write(struct output *output, const void *data, size_t size)
{
	for (size_t done = 0; done < size; done += OUTPUT_BUFFER_SIZE)
		output_put(output, (const char *)data + done, MIN(size - done, OUTPUT_BUFFER_SIZE));
}

void output_escape_markup(struct output *output, bool on)
{
	output_flush(output);
	output->escape_markup = on;
}

void output_end_report(struct output *output)
{
	output_flush(output);
	if (output->error)
		die("cannot write to %s: %s", output->name, strerror(output->error));
	free(output);
}

bool output_close(struct output *output)
{
	int error;

	output_flush(output);
	error = output->error;
	if (close(output->fd) && !error)
		error = errno;
	if (error == ETIMEDOUT && output->await_room)
		complain("cannot write to %s: nothing is reading it", output->name);
	else if (error)
		complain("cannot write to %s: %s", output->name, strerror(error));
	free(output);
	return !error;
}
