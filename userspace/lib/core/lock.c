// SPDX-License-Identifier: MIT
/* The library's one lock, which is also held across fork(). */
#include <pthread.h>
#include <signal.h>

#include "core.h"

static pthread_once_t once = PTHREAD_ONCE_INIT;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int cancel_state;		/* these two are what the lock's holder had before */
static sigset_t signal_mask;
static struct ktally_queue fork_hooks;

static void take_lock(void)
{
	static const int faults[] = { SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS, SIGTRAP };
	sigset_t deferred, mask;
	int state;

	/* A handler that forks or exits would wait for its own thread. A fault cannot wait. */
	sigfillset(&deferred);
	for (size_t i = 0; i < sizeof(faults) / sizeof(*faults); i++)
		sigdelset(&deferred, faults[i]);
	pthread_sigmask(SIG_BLOCK, &deferred, &mask);
	/* Being cancelled in open() or close() would leave the lock taken. */
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
	pthread_mutex_lock(&lock);
	cancel_state = state;
	signal_mask = mask;
}

void ktally_unlock(void)
{
	sigset_t mask = signal_mask;
	int state = cancel_state;

	pthread_mutex_unlock(&lock);
	pthread_setcancelstate(state, NULL);
	pthread_sigmask(SIG_SETMASK, &mask, NULL);
}

static void after_fork_in_child(void)
{
	int saved_errno = errno;

	for (struct ktally_link *link = fork_hooks.first; link; link = link->next)
		((struct ktally_fork_hook *)link->item)->in_child();
	errno = saved_errno;
	ktally_unlock();
}

static void add_fork_handlers(void)
{
	pthread_atfork(take_lock, ktally_unlock, after_fork_in_child);
}

/*
 * Ahead of the program's own handlers, which may count or hold a lock that a
 * counting thread takes: the first handler added locks last, and runs first in the child.
 */
__attribute__((constructor(101))) static void prepare_for_fork(void)
{
	pthread_once(&once, add_fork_handlers);
}

void ktally_on_fork(struct ktally_fork_hook *hook)
{
	if (!hook->link.item)
		ktally_queue_append(&fork_hooks, &hook->link, hook);
}

void ktally_lock(void)
{
	prepare_for_fork();
	take_lock();
	ktally_unload_watch();
}
