/* SPDX-License-Identifier: GPL-2.0 */
/* For the two ends of Arm NN's protocol that the tests have. They share no code with ktally's. */
#ifndef KTALLY_SELFTESTS_ARMNN_STEPS_H
#define KTALLY_SELFTESTS_ARMNN_STEPS_H

#include <err.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>

#define MAGIC		0x45495434
#define VERSION_1	0x00400000
#define METADATA	0x00000000
#define DIRECTORY	0x00020000
#define SELECTION	0x00040000
#define TIMELINE_TABLE	0x04000000
#define TIMELINE	0x04010000
#define SAMPLE		0x0c000000
#define BEFORE_JOB	0x0c080000
#define AFTER_JOB	0x0c090000

static const struct sockaddr_un gatord_address = { AF_UNIX, "\0gatord_namespace" };

/* A step is NAME or NAME=VALUE. Returns the value, or NULL for another step. */
static inline const char *step_is(const char *step, const char *name)
{
	size_t length = strcspn(step, "=");

	if (length != strlen(name) || strncmp(step, name, length))
		return NULL;
	return step + length + !!step[length];
}

/* Blanks may separate the bytes. Returns how many there are. */
static inline size_t from_hex(const char *text, uint8_t *bytes)
{
	size_t size = 0;

	for (; *(text += strspn(text, " ")); text += 2)
		bytes[size++] = strtoul((char[]){ text[0], text[1], 0 }, NULL, 16);
	return size;
}

static inline void touch(const char *path)
{
	close(creat(path, 0666));
}

static inline uint64_t time_of(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

#endif
