// SPDX-License-Identifier: GPL-2.0
/*
 * Threads make random requests on shared descriptors, and scribble over what they map. The
 * kernel must stay quiet, errors must be known ones, and a bystander's counts must stay exact.
 *
 * KTALLY_SEED fixes each thread's choices, KTALLY_SECONDS is the least time for a case, and
 * with KTALLY_FAULTS=1 1% of their allocations and user copies fail, which needs a debug kernel.
 */
#include "clean_records.h"
#include "injection.h"
#include "random_requests.h"
#include "slow.h"

#define NR_THREADS	4
#define SLOTS_OF_A_KIND	4
#define FIRST_SLOT	100
#define NR_MAPPINGS	4

struct actor {
	pthread_t thread;
	unsigned int seed;
};

static __thread struct mapping {
	uint32_t *words;
	size_t size;
	bool writable;
} mappings[NR_MAPPINGS];

static struct {
	int root;
	bool with_root, done;
	struct ktally_info info;
	struct ktally_trace trace;
	unsigned long calls, refusals, successes[256];
} world;

#define COUNT(word) __atomic_fetch_add(&(word), 1, __ATOMIC_RELAXED)

/* Each kind has a few fixed descriptor numbers. dup2() replaces one while others are using it. */
static int slot(enum kind kind)
{
	return FIRST_SLOT + kind * SLOTS_OF_A_KIND + below(SLOTS_OF_A_KIND);
}

static bool is_documented(int error)
{
	static const int errors[] = {
		E2BIG, EBADFD, EBUSY, EDQUOT, EEXIST, EFAULT, EINVAL, ENAMETOOLONG, ENOENT, ENOMEM,
		ENOTTY, EPERM, ERANGE, ESHUTDOWN, ESRCH,
	};

	for (size_t i = 0; i < ARRAY_SIZE(errors); i++)
		if (error == errors[i])
			return true;
	return false;
}

static void install(enum kind kind, int fd)
{
	MUST(dup2(fd, slot(kind)) >= 0 && !close(fd));
}

static void take_answer(unsigned int number, int result, bool spoiled)
{
	const union argument *arg = &builder.arena->arg;

	switch (number) {
	case KTALLY_IOC_REOPEN:
		return install(SESSION, result);
	case KTALLY_IOC_CAPTURE:
		return install(CAPTURE, result);
	case KTALLY_IOC_BACKEND:
		return install(BACKEND, result);
	case KTALLY_IOC_THREAD:
		return install(THREAD, result);
	case KTALLY_IOC_DEFINE:
		STORE(PICK(known_ids), arg->define.id);
		break;
	case KTALLY_IOC_QUERY:
		STORE(PICK(known_ids), arg->query.status.global_id);
		break;
	case KTALLY_IOC_LIST:
	case KTALLY_IOC_LIST_GROUPS:
	case KTALLY_IOC_LIST_PROVIDERS:
	case KTALLY_IOC_DESCRIBE:
		if (!spoiled)
			check_records(builder.arena->out, arg->list.used);
		break;
	}
}

static void make_request(void)
{
	bool spoiled = !below(6);
	const struct command *command = build_request(spoiled);
	int result = ioctl(slot(command->target), command->number, &builder.arena->arg);

	if (result >= 0) {
		COUNT(world.successes[_IOC_NR(command->number)]);
		take_answer(command->number, result, spoiled);
	} else if (is_documented(errno)) {
		COUNT(world.refusals);
	} else {
		err(1, "%s", command->name);
	}
}

static void map_something(void)
{
	size_t page = getpagesize(), slab = world.info.slab_size;
	const struct {
		enum kind kind;
		size_t offset, size;
	} places[] = {
		{ SESSION, 0, slab }, { SESSION, slab, slab },
		{ SESSION, world.trace.page_offset, page },
		{ CAPTURE, 0, page }, { CAPTURE, page, 3 * page }, { THREAD, 0, 2 * page },
		{ THREAD, 0, world.trace.ring_map_size },
		{ below(NR_KINDS), below(70) * page, (1 + below(70)) * page },
	}, *place = &PICK(places);
	struct mapping *mapping = &PICK(mappings);
	bool writable = below(4);
	void *memory = mmap(NULL, place->size, writable ? READ_WRITE : PROT_READ, MAP_SHARED,
			    slot(place->kind), place->offset);

	if (memory == MAP_FAILED)
		return;
	if (mapping->words)
		munmap(mapping->words, mapping->size);
	*mapping = (struct mapping){ memory, place->size, writable };
}

/* The first word is a cursor or a thread's head, so small steps there make the module work. */
static void touch_a_mapping(void)
{
	struct mapping *mapping = &PICK(mappings);
	uint32_t *word;

	if (!mapping->words)
		return;
	word = &mapping->words[below(2) ? below(2) : below(mapping->size / 4)];
	if (!mapping->writable)
		(void)LOAD(*word);
	else if (below(4))
		STORE(*word, LOAD(*word) + below(600));
	else
		STORE(*word, edge());
}

static void *act(void *context)
{
	const struct actor *actor = context;

	start_building(actor->seed);
	if (setting("KTALLY_FAULTS", 0))
		write_file("/proc/thread-self/make-it-fail", "1");
	/* For this thread alone. libc would signal the others, and a fault in that is fatal. */
	while (!world.with_root && syscall(SYS_setresuid, ALICE, ALICE, ALICE))
		/* An injected fault can hit this call too. */
		MUST(setting("KTALLY_FAULTS", 0) && (errno == EAGAIN || errno == ENOMEM));
	while (!LOAD(world.done)) {
		uint32_t choice = below(16);

		if (choice < 12)
			make_request();
		else if (choice < 15)
			map_something();
		else
			is_readable(slot(below(NR_KINDS)), 0);
		touch_a_mapping();
		COUNT(world.calls);
	}
	return NULL;
}

/* Answer the backends' calls, or readers would spend the run waiting for them. */
static void serve_backends(void)
{
	static uint32_t ids[KTALLY_MAX_BACKEND_COUNTERS];
	struct pollfd backends[SLOTS_OF_A_KIND];

	for (int i = 0; i < SLOTS_OF_A_KIND; i++)
		backends[i] = (struct pollfd){ FIRST_SLOT + BACKEND * SLOTS_OF_A_KIND + i, POLLIN };
	poll(backends, SLOTS_OF_A_KIND, 5);
	for (int i = 0; i < SLOTS_OF_A_KIND; i++)
		for (int call = 0; call < 3; call++)
			ioctl(backends[i].fd, KTALLY_IOC_NEXT_CALL,
			      REQUEST(ktally_call, .ids = ADDRESS(ids), .count = ARRAY_SIZE(ids)));
}

static bool every_request_has_succeeded(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if ((world.with_root || !commands[i].admin) &&
		    !LOAD(world.successes[_IOC_NR(commands[i].number)]))
			return false;
	return true;
}

/* The slots start as sessions, and refuse the other kinds' requests until they are replaced. */
static void open_slots(void)
{
	for (int i = 0; i < NR_KINDS * SLOTS_OF_A_KIND; i++) {
		int fd = open_as(world.root, world.with_root && i % 2 ? 0 : ALICE + 2 * (i / 2));

		MUST(dup2(fd, FIRST_SLOT + i) >= 0);
		world.trace = must_trace(fd);
		close(fd);
	}
	MUST(!ktally_get_info(world.root, &world.info));
}

/* In a process of its own, whose exit lets go of everything. */
static pid_t start_requests(int root, bool with_root)
{
	unsigned int seed = setting("KTALLY_SEED", 1);
	struct actor actors[NR_THREADS];
	pid_t pid = must_fork();
	uint64_t end;

	if (pid)
		return pid;
	world.root = root;
	world.with_root = with_root;
	open_slots();
	if (setting("KTALLY_FAULTS", 0))
		fail_marked_threads(1);
	for (int i = 0; i < NR_THREADS; i++) {
		actors[i].seed = (2 * seed + with_root) * NR_THREADS + i;
		MUST(!pthread_create(&actors[i].thread, NULL, act, &actors[i]));
	}
	end = now_ns() + setting("KTALLY_SECONDS", 1) * SECOND;
	while (now_ns() < end || !every_request_has_succeeded())
		serve_backends();
	STORE(world.done, true);
	for (int i = 0; i < NR_THREADS; i++)
		pthread_join(actors[i].thread, NULL);
	printf("# seed %u: %lu calls, of which %lu were refused\n", seed, world.calls,
	       world.refusals);
	fflush(stdout);
	_exit(0);
}

SLOW_TEST(users_leave_a_bystanders_counts_exact)
{
	int fd = open_fresh(), bob = open_as(fd, BOB), status = 0;
	struct recording capture;
	int64_t adds = 0;
	uint32_t id;
	pid_t pid;

	ASSERT_EQ(0, ktally_define(bob, INFO("bystander", "hits"), &id));
	start(&capture, bob, "*", 20 * MS, NULL);
	for (pid = start_requests(fd, false); !waitpid(pid, &status, WNOHANG); adds++) {
		must_update(bob, id, 0, 1);
		drain(&capture);
		usleep(10000);
	}
	finish(&capture);
	EXPECT_EQ(0, status);
	EXPECT_EQ(adds, total_of(bob, "bystander.hits"));
	EXPECT_EQ(adds, delta_of(&capture, "bystander.hits"));
	EXPECT_EQ(0, track_of(&capture, "bystander.hits")->dips);
}

SLOW_TEST(with_root_among_them_nothing_is_left)
{
	int fd = open_fresh();

	EXPECT_EQ(0, reap(start_requests(fd, true)));
	ASSERT_EQ(0, ktally_enable(fd) || ktally_reset(fd));
	EXPECT_TRUE(quotas_are_unused());
}

TEST_HARNESS_MAIN
