// SPDX-License-Identifier: GPL-2.0
#include <signal.h>
#include <stddef.h>
#include <sys/signalfd.h>

#include "message.h"
#include "signals.h"

int signals_watch(void)
{
	struct sigaction on_hangup;
	sigset_t signals;
	int fd;

	sigemptyset(&signals);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGQUIT);
	sigaddset(&signals, SIGTERM);
	/* A blocked signal arrives even if it is ignored, which would defeat nohup. */
	sigaction(SIGHUP, NULL, &on_hangup);
	if (on_hangup.sa_handler != SIG_IGN)
		sigaddset(&signals, SIGHUP);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	signal(SIGPIPE, SIG_IGN);
	/* A message from a background job must not stop the program with it. */
	signal(SIGTTOU, SIG_IGN);

	fd = signalfd(-1, &signals, SFD_CLOEXEC);
	if (fd < 0)
		die("cannot watch for signals: %m");
	return fd;
}
