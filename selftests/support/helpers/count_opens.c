// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: count_opens FILE... -- COMMAND...
 * Prints how often any process opened each file while the command ran.
 */
#include <err.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/wait.h>
#include <unistd.h>

#define MAX_FILES 8

int main(int argc, char **argv)
{
	int watches[MAX_FILES], opens[MAX_FILES] = {}, count = 0, status;
	int events = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
	char **files = argv + 1;
	struct inotify_event event;
	pid_t pid;

	for (; count + 2 < argc && count < MAX_FILES && strcmp(files[count], "--"); count++) {
		/* With the closes between them, equal events are not merged. */
		watches[count] = inotify_add_watch(events, files[count], IN_OPEN | IN_CLOSE);
		if (watches[count] < 0)
			err(1, "%s", files[count]);
	}
	if (posix_spawnp(&pid, files[count + 1], NULL, NULL, files + count + 1, environ) ||
	    waitpid(pid, &status, 0) < 0 || status)
		errx(1, "the command failed");

	while (read(events, &event, sizeof(event)) > 0)
		for (int i = 0; i < count; i++)
			opens[i] += event.wd == watches[i] && event.mask & IN_OPEN;
	for (int i = 0; i < count; i++)
		printf("%s %d\n", files[i], opens[i]);
	return 0;
}
