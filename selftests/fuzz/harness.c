// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <locale.h>
#include <sys/mman.h>
#include <wctype.h>

#include <common/text.h>

#include "fuzz.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);

struct scratch input, result, messages;

static void scratch_open(struct scratch *file)
{
	file->fd = memfd_create("scratch", 0);
	REQUIRE(file->fd >= 0);
	snprintf(file->path, sizeof(file->path), "/proc/self/fd/%d", file->fd);
}

int LLVMFuzzerInitialize(int *argc __attribute__((unused)), char ***argv __attribute__((unused)))
{
	REQUIRE(setlocale(LC_CTYPE, "C.UTF-8"));
	scratch_open(&input);
	scratch_open(&result);
	scratch_open(&messages);
	stdout = fopen(result.path, "a");
	stderr = fopen(messages.path, "a");
	REQUIRE(stdout && stderr);
	return 0;
}

void scratch_fill(const struct scratch *file, const void *data, size_t size)
{
	REQUIRE(!ftruncate(file->fd, size));
	REQUIRE(pwrite(file->fd, data, size, 0) == (ssize_t)size);
	lseek(file->fd, 0, SEEK_SET);
}

struct buffer scratch_take(const struct scratch *file)
{
	struct buffer contents = {};
	ssize_t size;

	fflush(stdout);
	fflush(stderr);
	size = lseek(file->fd, 0, SEEK_END);
	REQUIRE(pread(file->fd, buffer_reserve(&contents, size + 1), size, 0) == size);
	contents.size = size;
	contents.data[size] = '\0';
	scratch_fill(file, "", 0);
	return contents;
}

int run(const struct command *command, const char *const *argv)
{
	int argc = 0;

	while (argv[argc])
		argc++;
	optind = 1;
	return run_command(command, argc, (char **)argv);
}

void require_plain_text(const struct scratch *file)
{
	struct buffer text = scratch_take(file);

	for (const char *next = (char *)text.data; next < (char *)text.data + text.size;) {
		int character = ktally_utf8_next(&next);

		REQUIRE(character == '\n' || (character > 0 && !iswcntrl(character)));
	}
	free(text.data);
}
