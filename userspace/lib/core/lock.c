// SPDX-License-Identifier: MIT
/* The library's two locks, which are also held across fork(). */
#include "core.h"

struct ktally_lock ktally_registry_lock = { .mutex = PTHREAD_MUTEX_INITIALIZER };
struct ktally_lock ktally_connection_lock = { .mutex = PTHREAD_MUTEX_INITIALIZER };
void (*ktally_fork_steps[KTALLY_NR_FORK_STEPS])(void);

static sigset_t deferred;	/* the signals that a lock's holder blocks */

static void take_lock(struct ktally_lock *lock)
{
	sigset_t mask;
	int state;

	pthread_sigmask(SIG_BLOCK, &deferred, &mask);
	/* Being cancelled in open() or close() would leave the lock taken. */
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
	pthread_mutex_lock(&lock->mutex);
	lock->cancel_state = state;
	lock->signal_mask = mask;
}

void ktally_unlock(struct ktally_lock *lock)
{
	sigset_t mask = lock->signal_mask;
	int state = lock->cancel_state;

	pthread_mutex_unlock(&lock->mutex);
	pthread_setcancelstate(state, NULL);
	pthread_sigmask(SIG_SETMASK, &mask, NULL);
}

static void before_fork(void)
{
	take_lock(&ktally_registry_lock);
	pthread_mutex_lock(&ktally_connection_lock.mutex);
}

static void after_fork(void)
{
	pthread_mutex_unlock(&ktally_connection_lock.mutex);
	ktally_unlock(&ktally_registry_lock);
}

static void after_fork_in_child(void)
{
	int saved_errno = errno;

	for (int step = 0; step < KTALLY_NR_FORK_STEPS; step++)
		if (ktally_fork_steps[step])
			ktally_fork_steps[step]();
	errno = saved_errno;
	after_fork();
}

static void init(void)
{
	static const int faults[] = { SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS, SIGTRAP };

	/* A handler that forks or exits would wait for its own thread. A fault cannot wait. */
	sigfillset(&deferred);
	for (size_t i = 0; i < sizeof(faults) / sizeof(*faults); i++)
		sigdelset(&deferred, faults[i]);
	pthread_atfork(before_fork, after_fork, after_fork_in_child);
}

/*
 * Ahead of the program's own handlers, which may count or hold a lock that a
 * counting thread takes: the first handler added locks last, and runs first in the child.
 */
__attribute__((constructor(101))) static void prepare_for_fork(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, init);
}

void ktally_lock(struct ktally_lock *lock)
{
	prepare_for_fork();
	take_lock(lock);
}
