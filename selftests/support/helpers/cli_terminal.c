// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: cli_terminal FILE COMMAND...
 * Runs the command on a terminal of its own and copies out what that shows.
 * Types Ctrl-C once FILE exists. Exits with the command's status.
 */
#include <err.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define NAP_MS		5
#define LIFETIME_S	900

static void run_on_terminal(const char *name, char **argv)
{
	int terminal;

	/* A session's leader gets the first terminal that it opens. */
	setsid();
	terminal = open(name, O_RDWR | O_CLOEXEC);
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (dup2(terminal, fd) < 0)
			err(EXIT_FAILURE, "%s", name);
	signal(SIGINT, SIG_DFL);
	execvp(argv[0], argv);
	err(EXIT_FAILURE, "%s", argv[0]);
}

int main(int argc, char **argv)
{
	int master = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
	bool typed = false;
	int status;

	if (argc < 3 || master < 0 || unlockpt(master))
		err(EXIT_FAILURE, "no command or no terminal");
	if (!fork())
		run_on_terminal(ptsname(master), argv + 2);

	alarm(LIFETIME_S);
	for (;;) {
		char text[256];
		ssize_t size;

		if (!typed && !access(argv[1], F_OK))
			typed = write(master, "\003", 1) == 1;
		if (!poll(&(struct pollfd){ master, POLLIN, 0 }, 1, NAP_MS))
			continue;
		size = read(master, text, sizeof(text));
		if (size <= 0)
			break;
		fwrite(text, size, 1, stdout);
		fflush(stdout);
	}
	wait(&status);
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
