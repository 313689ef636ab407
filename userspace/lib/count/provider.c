// SPDX-License-Identifier: MIT
/* This process as a provider: its connection to the module, its slabs, and fork(). */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include <ktally/directory.h>

#include "provider.h"
#include <lib/core/request.h>
#include "rseq.h"
#include <lib/core/unload.h>

#define MAX_SLOTS (KTALLY_MAX_SLABS * KTALLY_SLAB_SLOTS)

static pthread_once_t once = PTHREAD_ONCE_INIT;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int cancel_state;		/* these two are what the lock's holder had before */
static sigset_t signal_mask;
static void (*fork_hook)(void);

static struct {
	int fd;				/* -1 when counting in private memory */
	dev_t device;
	uint64_t cookie;
	char error[KTALLY_WHY_SIZE];
} connection = { .fd = -1 };

static struct {
	uint32_t nr_cpus;
	size_t size;
	bool inline_rseq;
	ptrdiff_t rseq_offset;
	uint32_t next_slot;
	struct ktally_slot *addr[KTALLY_MAX_SLABS];	/* never unmapped: counters point here */
	uint32_t joined[MAX_SLOTS];			/* 1 + the id that starts at a slot, or 0 */
} slabs;

static void disconnect(void)
{
	snprintf(connection.error, sizeof(connection.error), "%s", ktally_error());
	if (connection.fd >= 0)
		close(connection.fd);
	connection.fd = -1;
}

/* Take over @fd, or the reason why it is -1. */
static void connect_to(int fd)
{
	struct ktally_info info;
	struct stat st;

	/* A program that has closed its standard streams may still write to them. */
	if (fd >= 0 && fd <= STDERR_FILENO) {
		int low = fd;

		fd = fcntl(low, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
		if (fd < 0)
			ktally_fail_errno("keep " KTALLY_DEVICE " open");
		close(low);
	}
	connection.fd = fd;
	if (fd < 0 || fstat(fd, &st) || ktally_get_info(fd, &info)) {
		disconnect();
		return;
	}
	connection.device = st.st_rdev;
	connection.cookie = info.cookie;
	slabs.nr_cpus = info.nr_cpus;
	slabs.size = info.slab_size;
}

bool ktally_provider_may_be(int fd)
{
	struct stat st;

	return !fstat(fd, &st) && S_ISCHR(st.st_mode) && st.st_rdev == connection.device;
}

/* A daemon closes every descriptor, and the number may be some other file's by now. */
static bool descriptor_is_ours(void)
{
	struct ktally_info info;

	return ktally_provider_may_be(connection.fd) && !ktally_get_info(connection.fd, &info) &&
	       info.cookie == connection.cookie;
}

static void skip_rest_of_slab(void)
{
	slabs.next_slot += -slabs.next_slot % KTALLY_SLAB_SLOTS;
}

/* Map fresh, zeroed memory for a slab, in place if it has an address. */
static int map_slab(uint32_t index, int fd)
{
	int flags = fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED;
	/* No add should take a page fault, but most children exec before they add. */
	int placing = slabs.addr[index] ? MAP_FIXED : MAP_POPULATE;
	void *addr = mmap(slabs.addr[index], slabs.size, PROT_READ | PROT_WRITE,
			  flags | placing, fd, fd < 0 ? 0 : (off_t)(index * slabs.size));

	if (addr == MAP_FAILED)
		return ktally_fail_errno("map memory for counters");
	slabs.addr[index] = addr;
	return 0;
}

static int join(uint32_t id, uint32_t slot)
{
	struct ktally_join request = { .req.flags = KTALLY_JOIN_MARK_SET, .id = id, .slot = slot };

	if (connection.fd < 0)
		return 0;
	return ktally_request(connection.fd, KTALLY_IOC_JOIN, &request.req, sizeof(request));
}

static void reconnect_child(void)
{
	int fd = -1;

	if (descriptor_is_ours()) {
		fd = ktally_request_bare(connection.fd, KTALLY_IOC_REOPEN);
		close(connection.fd);
	}
	connect_to(fd < 0 ? ktally_open() : fd);
	/* A definition is gone if a driver has claimed its key. */
	for (uint32_t slot = 0; slot < slabs.next_slot; slot++)
		if (slabs.joined[slot] && join(slabs.joined[slot] - 1, slot) && errno != ENOENT)
			disconnect();
}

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

void ktally_provider_unlock(void)
{
	sigset_t mask = signal_mask;
	int state = cancel_state;

	pthread_mutex_unlock(&lock);
	pthread_setcancelstate(state, NULL);
	pthread_sigmask(SIG_SETMASK, &mask, NULL);
}

/* The child starts from zero as a provider of its own, at the addresses that it knows. */
static void after_fork_in_child(void)
{
	int saved_errno = errno;

	if (fork_hook)
		fork_hook();
	if (connection.fd >= 0)
		reconnect_child();
	for (uint32_t index = 0; index < KTALLY_MAX_SLABS; index++) {
		if (slabs.addr[index] && map_slab(index, connection.fd)) {
			map_slab(index, -1);
			skip_rest_of_slab();
		}
	}
	errno = saved_errno;
	ktally_provider_unlock();
}

static void add_fork_handlers(void)
{
	pthread_atfork(take_lock, ktally_provider_unlock, after_fork_in_child);
}

/*
 * Ahead of the program's own handlers, which may count or hold a lock that a
 * counting thread takes: the first handler added locks last, and runs first in the child.
 */
__attribute__((constructor(101))) static void prepare_for_fork(void)
{
	pthread_once(&once, add_fork_handlers);
}

void ktally_provider_on_fork(void (*hook)(void))
{
	fork_hook = hook;
}

void ktally_provider_lock(void)
{
	prepare_for_fork();
	take_lock();
	ktally_unload_watch();
}

/* Or each reload of a plug-in would leave a descriptor, a provider and its levels behind. */
__attribute__((destructor(KTALLY_UNLOAD_PROVIDER))) static void leave_on_unload(void)
{
	if (!ktally_is_unloading())
		return;
	take_lock();
	for (uint32_t index = 0; index < KTALLY_MAX_SLABS; index++)
		if (slabs.addr[index])
			map_slab(index, -1);
	if (descriptor_is_ours())
		close(connection.fd);
	connection.fd = -1;
	ktally_provider_unlock();
}

uint64_t ktally_provider_cookie(void)
{
	return connection.fd < 0 ? 0 : connection.cookie;
}

static void init(void)
{
	long cpus;

	slabs.inline_rseq = ktally_rseq_init(&slabs.rseq_offset);
	connect_to(ktally_open());
	if (connection.fd >= 0)
		return;
	cpus = sysconf(_SC_NPROCESSORS_CONF);
	slabs.nr_cpus = cpus > 0 ? cpus : 1;
	slabs.size = (size_t)(slabs.nr_cpus + 1) << KTALLY_ROW_SHIFT;
}

int ktally_provider_connect(void)
{
	if (!slabs.size) {
		init();
	} else if (connection.fd >= 0 && !descriptor_is_ours()) {
		/* The mappings keep the old provider alive. Later counters go to a new one. */
		connect_to(ktally_open());
		skip_rest_of_slab();
	}
	return connection.fd;
}

static int define_and_join(const struct ktally_counter_info *info, uint32_t slot)
{
	struct ktally_define request = ktally_define_request(info);

	request.req.flags = KTALLY_DEFINE_JOIN;
	request.slot = slot;
	/* The module checks the slot too, and tells the captures what it refuses. */
	if (connection.fd >= 0 &&
	    ktally_request(connection.fd, KTALLY_IOC_DEFINE, &request.req, sizeof(request)))
		return -1;
	if (info->cores > MAX_SLOTS - slot)
		return ktally_fail(EDQUOT, "the limit of %u counters for one process is reached",
				   MAX_SLOTS);
	slabs.joined[slot] = request.id + 1;
	return 0;
}

/* A slab can be mapped only after the join, when failing would leave a share that stays 0. */
static bool can_map_slabs(uint32_t first, uint32_t count)
{
	size_t size = 0;
	void *addr;

	for (uint32_t slot = first; slot < MIN(first + count, MAX_SLOTS);
	     slot += KTALLY_SLAB_SLOTS - slot % KTALLY_SLAB_SLOTS)
		size += slabs.addr[slot / KTALLY_SLAB_SLOTS] ? 0 : slabs.size;
	if (!size)
		return true;
	addr = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	return addr != MAP_FAILED && !munmap(addr, size);
}

int ktally_provider_join(struct ktally_share *shares, const struct ktally_counter_info *info)
{
	uint32_t first = slabs.next_slot, cores = info->cores;
	bool gauge = info->kind == KTALLY_GAUGE;

	if (!can_map_slabs(first, cores)) {
		/* No such slot exists, so captures count the counter as left out. */
		define_and_join(info, MAX_SLOTS);
		return ktally_fail(ENOMEM, "cannot map memory for counters: %s", strerror(ENOMEM));
	}
	if (define_and_join(info, first))
		return -1;
	slabs.next_slot += cores;

	for (uint32_t core = 0; core < cores; core++) {
		uint32_t slot = first + core, index = slot / KTALLY_SLAB_SLOTS;

		if (!slabs.addr[index] && map_slab(index, connection.fd))
			return -1;
		shares[core] = (struct ktally_share){
			.counter.first_row = slabs.addr[index] + slot % KTALLY_SLAB_SLOTS,
			.counter.rseq_offset = slabs.rseq_offset,
			.counter.rseq_cpus = slabs.inline_rseq && !gauge ? slabs.nr_cpus : 0,
			.nr_cpus = slabs.nr_cpus,
			.gauge = gauge,
			.core = core,
			.cores = cores,
			.info = info,
		};
	}
	return 0;
}

const char *ktally_connection_error(void)
{
	int fd;

	ktally_provider_lock();
	fd = ktally_provider_connect();
	ktally_provider_unlock();
	return fd < 0 ? connection.error : NULL;
}
