// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <ktally/directory.h>

#include "allocate.h"
#include "armnn/bridge.h"
#include "armnn/client.h"
#include "armnn/keeper.h"
#include "armnn/socket.h"
#include "clock.h"
#include "message.h"
#include "record/program.h"
#include "signals.h"

/* Each takes three descriptors, of the usual 1024. */
#define MAX_CLIENTS 256

/* On the way out, it reads until its clients have gone or are quiet, but no longer than this. */
#define LAST_READ_NS	(3ULL * NS_PER_SECOND)
#define QUIET_MS	200

enum watch {
	WATCH_LISTENER,
	WATCH_SIGNALS,
	WATCH_PROGRAM,
	WATCH_CLIENTS,
};

struct bridge {
	const struct bridge_options *options;
	struct program program;
	int listener;
	int keeper;
	struct pollfd watched[WATCH_CLIENTS + MAX_CLIENTS];
	struct client *clients[MAX_CLIENTS];
	size_t nr_clients;
	uid_t last_refused;
	bool stopping;
};

static void watch(struct bridge *bridge, size_t which, int fd)
{
	bridge->watched[which] = (struct pollfd){ .fd = fd, .events = POLLIN };
}

static void refuse(struct bridge *bridge, int socket, const char *reason)
{
	struct ucred peer = peer_of(socket);
	char *name = peer_name(&peer);

	/* Another user must not be able to fill the terminal. */
	if (peer.uid == geteuid() || peer.uid != bridge->last_refused)
		complain("%s, of user %u, is not served: %s", name, peer.uid, reason);
	bridge->last_refused = peer.uid;
	free(name);
	keeper_hold(bridge->keeper, socket);
	close(socket);
}

static const char *admit(struct bridge *bridge, int socket)
{
	int pipe;

	if (!bridge->options->any_user && peer_of(socket).uid != geteuid())
		return "that takes --any-user";
	if (bridge->stopping)
		return "the bridge is stopping";
	if (bridge->nr_clients == MAX_CLIENTS)
		return "there are too many clients";
	pipe = keeper_relay(bridge->keeper, socket);
	if (pipe < 0)
		return strerror(errno);
	watch(bridge, WATCH_CLIENTS + bridge->nr_clients, pipe);
	bridge->clients[bridge->nr_clients++] = client_new(socket, pipe, bridge->options->timeline);
	return NULL;
}

/* Returns false if nobody could be accepted. */
static bool accept_client(struct bridge *bridge)
{
	int socket = accept4(bridge->listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
	const char *refusal;

	if (socket < 0 && errno != EAGAIN && errno != ECONNABORTED) {
		complain("cannot accept a client until another has left: %m");
		watch(bridge, WATCH_LISTENER, -1);
	}
	if (socket < 0)
		return false;
	refusal = admit(bridge, socket);
	if (refusal)
		refuse(bridge, socket, refusal);
	return true;
}

static void drop_client(struct bridge *bridge, size_t index)
{
	size_t last = --bridge->nr_clients;

	client_free(bridge->clients[index]);
	bridge->clients[index] = bridge->clients[last];
	bridge->watched[WATCH_CLIENTS + index] = bridge->watched[WATCH_CLIENTS + last];
	watch(bridge, WATCH_LISTENER, bridge->listener);
}

static bool program_runs(const struct bridge *bridge)
{
	return bridge->watched[WATCH_PROGRAM].fd >= 0;
}

/* While a program runs, a signal is for it to act on. */
static void take_signal(struct bridge *bridge)
{
	struct signalfd_siginfo info;

	if (read(bridge->watched[WATCH_SIGNALS].fd, &info, sizeof(info)) != sizeof(info))
		return;
	if (program_runs(bridge))
		program_signal(&bridge->program, info.ssi_signo);
	else
		bridge->stopping = true;
}

static void read_ready_clients(struct bridge *bridge)
{
	for (size_t i = bridge->nr_clients; i--;)
		if (bridge->watched[WATCH_CLIENTS + i].revents && !client_read(bridge->clients[i]))
			drop_client(bridge, i);
}

/* What the clients sent before the signal may still be queued in the keeper. */
static void read_backlogs(struct bridge *bridge)
{
	uint64_t deadline = now_ns() + LAST_READ_NS;

	while (bridge->nr_clients &&
	       poll(bridge->watched + WATCH_CLIENTS, bridge->nr_clients, QUIET_MS) > 0) {
		read_ready_clients(bridge);
		if (now_ns() > deadline) {
			complain("clients are still sending; what they send from now on is lost");
			break;
		}
	}
}

static void serve_once(struct bridge *bridge)
{
	struct pollfd *watched = bridge->watched;

	if (poll(watched, WATCH_CLIENTS + bridge->nr_clients, -1) < 0)
		return;
	read_ready_clients(bridge);
	if (watched[WATCH_LISTENER].revents)
		accept_client(bridge);
	if (watched[WATCH_SIGNALS].revents)
		take_signal(bridge);
	if (watched[WATCH_PROGRAM].revents)
		watch(bridge, WATCH_PROGRAM, -1);
}

static bool has_work(const struct bridge *bridge)
{
	return !bridge->options->command || program_runs(bridge) || bridge->nr_clients;
}

static void serve(struct bridge *bridge)
{
	while (!bridge->stopping) {
		if (has_work(bridge))
			serve_once(bridge);
		else if (!accept_client(bridge))
			break;
	}

	/* Closing the listener would hang up on those who wait to be accepted. */
	bridge->stopping = true;
	shutdown(bridge->listener, SHUT_RD);
	while (accept_client(bridge))
		;
	close(bridge->listener);
	read_backlogs(bridge);
	while (bridge->nr_clients)
		drop_client(bridge, 0);
}

int run_bridge(const struct bridge_options *options)
{
	struct bridge bridge = { .options = options, .last_refused = geteuid() };
	int status;

	if (options->command)
		program_prepare(&bridge.program, options->command);
	close(must(ktally_open()));
	bridge.keeper = keeper_start();
	watch(&bridge, WATCH_SIGNALS, signals_watch());
	bridge.listener = gator_listen();
	watch(&bridge, WATCH_LISTENER, bridge.listener);
	watch(&bridge, WATCH_PROGRAM, options->command ? bridge.program.link : -1);

	if (!options->command && isatty(STDERR_FILENO))
		complain("serving Arm NN programs until Ctrl-C");
	status = options->command ? program_start(&bridge.program) : 0;
	if (status)
		return status;
	serve(&bridge);
	return options->command ? program_wait(&bridge.program) : EXIT_SUCCESS;
}
