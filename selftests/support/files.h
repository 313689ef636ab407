/* SPDX-License-Identifier: GPL-2.0 */
/* Whole files, such as the kernel's switches and tables. */
#ifndef KTALLY_SELFTESTS_FILES_H
#define KTALLY_SELFTESTS_FILES_H

#include <sys/resource.h>

#include "support.h"

static inline void write_file(const char *path, const char *text)
{
	int file = open(path, O_WRONLY);

	if (file < 0 || write(file, text, strlen(text)) < 0 || close(file))
		err(1, "writing %s to %s", text, path);
}

/* Up to 1 MiB of its text, to free(). */
static inline char *read_file(const char *path)
{
	size_t size = 1 << 20, used = 0;
	int file = open(path, O_RDONLY);
	char *text = malloc(size);
	ssize_t got;

	while (text && (got = read(file, text + used, size - used - 1)) > 0)
		used += got;
	if (!text || got < 0 || close(file))
		err(1, "%s", path);
	text[used] = '\0';
	return text;
}

static inline long long number_after(const char *path, const char *label)
{
	char *text = read_file(path), *found = strstr(text, label);
	long long number;

	MUST(found);
	number = strtoll(found + strlen(label), NULL, 10);
	free(text);
	return number;
}

static inline long long number_in(const char *path)
{
	return number_after(path, "");
}

static inline void set_cpu1_online(bool online)
{
	write_file("/sys/devices/system/cpu/cpu1/online", online ? "1" : "0");
}

static inline void allow_many_files(void)
{
	MUST(!setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 16384, 16384 }));
}

#endif
