// SPDX-License-Identifier: GPL-2.0
/*
 * Threads make random requests on shared descriptors, and scribble over what they map. Most
 * requests are well formed, and some then have one field spoiled. The kernel must stay quiet,
 * errors must be known ones, and a bystander's counts must stay exact.
 *
 * KTALLY_SEED fixes each thread's choices, KTALLY_SECONDS is the least time for a case, and
 * with KTALLY_FAULTS=1 1% of their allocations and user copies fail, which needs a debug kernel.
 */
#include "injection.h"

#define NR_THREADS	4
#define SLOTS_OF_A_KIND	4
#define FIRST_SLOT	100
#define NR_MAPPINGS	4
#define NR_ROWS		4
#define NR_VALUES	16

#define PICK(actor, ...) ((__VA_ARGS__)[below(actor, ARRAY_SIZE(__VA_ARGS__))])

/* Each kind has a few fixed descriptor numbers. dup2() replaces one while others are using it. */
enum kind { SESSION, CAPTURE, BACKEND, THREAD, NR_KINDS };

union argument {
	struct ktally_request req;
	struct ktally_define define;
	struct ktally_define_group group;
	struct ktally_lookup lookup;
	struct ktally_list list;
	struct ktally_read read;
	struct ktally_join join;
	struct ktally_update update;
	struct ktally_prune prune;
	struct ktally_create create;
	struct ktally_select select;
	struct ktally_backend_create backend;
	struct ktally_call call;
	struct ktally_push push;
	struct ktally_query query;
	struct ktally_active active;
	struct ktally_job_mark job;
	struct ktally_new_thread thread;
	struct ktally_declare declare;
	uint64_t words[sizeof(struct ktally_status) / 8];
};

/* All that a request points to. A page that faults follows, so a false count harms nothing. */
struct arena {
	union argument arg;
	char why[KTALLY_WHY_SIZE];
	char text[16384];
	struct ktally_backend_entry rows[NR_ROWS];
	struct ktally_define_group groups[2];
	struct ktally_value values[NR_VALUES];
	uint64_t out[4096];
};

struct actor {
	pthread_t thread;
	unsigned int seed;
	struct arena *arena;
	size_t text_used;
	struct {
		uint32_t *words;
		size_t size;
		bool writable;
	} mappings[NR_MAPPINGS];
};

static struct {
	int root;
	bool with_root, done;
	uint32_t ids[16];
	struct ktally_info info;
	struct ktally_trace trace;
	unsigned long calls, refusals, successes[256];
} world;

#define LOAD(word)		__atomic_load_n(&(word), __ATOMIC_RELAXED)
#define STORE(word, value)	__atomic_store_n(&(word), value, __ATOMIC_RELAXED)
#define COUNT(word)		__atomic_fetch_add(&(word), 1, __ATOMIC_RELAXED)

static uint32_t below(struct actor *actor, uint32_t limit)
{
	return rand_r(&actor->seed) % limit;
}

static uint32_t edge(struct actor *actor)
{
	static const uint32_t edges[] = {
		0, 1, 2, 7, 15, 16, 17, 63, 65, 127, 128, 255, 1023, 1025, 4095, 4096, 4097, 16384,
		16385, 65537, 131073, KTALLY_MAX_RING_SIZE + 1, INT32_MAX, 1U << 31, -2, -1,
	};

	return PICK(actor, edges);
}

static int slot(struct actor *actor, enum kind kind)
{
	return FIRST_SLOT + kind * SLOTS_OF_A_KIND + below(actor, SLOTS_OF_A_KIND);
}

static uint64_t keep_text(struct actor *actor, const char *text)
{
	char *copy = actor->arena->text + actor->text_used;
	size_t size = strlen(text) + 1;

	actor->text_used += size;
	MUST(actor->text_used <= sizeof(actor->arena->text));
	return ADDRESS(memcpy(copy, text, size));
}

static uint64_t some_name(struct actor *actor)
{
	static const char *const usual[] = { "a", "b", "c", "d", "e", "f" };
	static const char *const odd[] = {
		"", " a ", "core0", "unit", "scale", "3", "caf\xc3\xa9", "\xff", "a\nb", "%s%n",
		"a.b",
	};
	char longest[KTALLY_NAME_SIZE + 1] = "";

	if (below(actor, 12))
		return keep_text(actor, PICK(actor, usual));
	if (below(actor, 4))
		return keep_text(actor, PICK(actor, odd));
	memset(longest, 'x', sizeof(longest) - 1 - below(actor, 80));
	return keep_text(actor, longest);
}

static uint64_t seldom_a_name(struct actor *actor)
{
	return below(actor, 4) ? 0 : some_name(actor);
}

static const char *const keys[] = {
	"a.a", "a.b", "a.b.core0", "a.b.core1", "a.b.core0.core0", "a.b.unit", "b.c", "c.d",
	"armnn_runtime.inferences_run", "bystander.hits",
};

static uint32_t some_id(struct actor *actor)
{
	return LOAD(PICK(actor, world.ids)) + !below(actor, 8);
}

static void add_patterns(struct actor *actor, __u64 *address, __u32 *size)
{
	static const char *const prefixes[] = { "*", "a*", "a.*", "b.*", "a.b.core*", "**" };
	size_t first = actor->text_used;

	*address = ADDRESS(actor->arena->text + first);
	for (uint32_t left = below(actor, 4); left; left--)
		keep_text(actor, below(actor, 3) ? PICK(actor, prefixes) : PICK(actor, keys));
	*size = actor->text_used - first;
}

static void fill_definition(struct actor *actor, struct ktally_define *define)
{
	define->req.size = sizeof(*define);
	define->key = below(actor, 6) ? 0 : keep_text(actor, PICK(actor, keys));
	define->category = some_name(actor);
	define->name = some_name(actor);
	define->device = seldom_a_name(actor);
	define->set = seldom_a_name(actor);
	define->units = seldom_a_name(actor);
	define->description = seldom_a_name(actor);
	define->kind = !below(actor, 4);
	define->numerator = below(actor, 8) ? 0 : edge(actor);
	define->denominator = define->numerator ? edge(actor) : 0;
	define->cores = below(actor, 4) ? 0 : below(actor, 5);
}

static void fill_group(struct actor *actor, struct ktally_define_group *group)
{
	group->req.size = sizeof(*group);
	group->name = some_name(actor);
	group->type = below(actor, KTALLY_NR_GROUP_TYPES);
	group->size = below(actor, 2) * below(actor, 5);
}

static void fill_table(struct actor *actor, struct ktally_backend_create *create)
{
	static const uint32_t sources[] = { 0, KTALLY_COUNTER_POLLED, KTALLY_COUNTER_PUSHED };
	struct arena *arena = actor->arena;

	memset(arena->rows, 0, sizeof(arena->rows));
	memset(arena->groups, 0, sizeof(arena->groups));
	for (uint32_t i = 0; i < NR_ROWS; i++) {
		fill_definition(actor, &arena->rows[i].define);
		arena->rows[i].define.req.flags = PICK(actor, sources);
		arena->rows[i].local_id = below(actor, 16) ? 4 * i : edge(actor);
		arena->rows[i].bits = below(actor, 4) ? 0 : below(actor, 66);
		/* Most have keys of their own, or the directory would soon refuse every table. */
		if (below(actor, 8)) {
			char key[32];

			snprintf(key, sizeof(key), "a.row%u_%u", i, below(actor, 64));
			arena->rows[i].define.key = keep_text(actor, key);
		}
	}
	fill_group(actor, &arena->groups[0]);
	fill_group(actor, &arena->groups[1]);
	create->name = some_name(actor);
	create->entries = ADDRESS(arena->rows);
	create->groups = ADDRESS(arena->groups);
	create->nr_entries = below(actor, NR_ROWS + 1);
	create->nr_groups = below(actor, 2) * below(actor, 3);
}

static uint32_t fill_values(struct actor *actor, bool local)
{
	for (int i = 0; i < NR_VALUES; i++)
		actor->arena->values[i] = (struct ktally_value){
			.id = local ? 4 * below(actor, 2) : some_id(actor),
			.value = (int32_t)edge(actor),
		};
	return below(actor, 2) ? 1 : below(actor, NR_VALUES);
}

static uint64_t some_object(struct actor *actor)
{
	struct ktally_record_object *object = (void *)actor->arena->out;

	object->head = (struct ktally_record){
		.size = below(actor, 8) ? sizeof(*object) + 8 * below(actor, 122) : edge(actor),
		.type = KTALLY_RECORD_OBJECT,
	};
	object->type = below(actor, 6);
	return ADDRESS(object);
}

static void fill_for_session(struct actor *actor, unsigned int number, union argument *arg)
{
	switch (number) {
	case KTALLY_IOC_DEFINE:
		fill_definition(actor, &arg->define);
		break;
	case KTALLY_IOC_DEFINE_GROUP:
		fill_group(actor, &arg->group);
		break;
	case KTALLY_IOC_LOOKUP:
		arg->lookup.key = below(actor, 2) ? 0 : keep_text(actor, PICK(actor, keys));
		arg->lookup.id = some_id(actor);
		arg->lookup.record = ADDRESS(actor->arena->out);
		break;
	case KTALLY_IOC_READ:
		arg->read.count = fill_values(actor, false);
		arg->read.values = ADDRESS(actor->arena->values);
		break;
	case KTALLY_IOC_JOIN:
		arg->join.id = some_id(actor);
		arg->join.slot = below(actor, 2 * KTALLY_SLAB_SLOTS);
		break;
	case KTALLY_IOC_UPDATE:
		arg->update.id = some_id(actor);
		arg->update.value = (int32_t)edge(actor);
		break;
	case KTALLY_IOC_PRUNE:
		add_patterns(actor, &arg->prune.patterns, &arg->prune.patterns_size);
		break;
	case KTALLY_IOC_CAPTURE:
		arg->create.ring_size = below(actor, 40000);
		arg->create.pid = arg->req.flags & KTALLY_CAPTURE_TREE ? getpid() : 0;
		break;
	case KTALLY_IOC_BACKEND:
		fill_table(actor, &arg->backend);
		break;
	case KTALLY_IOC_THREAD:
		arg->thread.pid = below(actor, 4) ? 0 : getpid();
		arg->thread.tid = arg->thread.pid ? arg->thread.pid + below(actor, 8) : 0;
		break;
	case KTALLY_IOC_DECLARE:
		arg->declare.record = some_object(actor);
		/* fall through */
	case KTALLY_IOC_FORGET:
		arg->declare.owner = below(actor, 4);
		break;
	}
}

static void fill(struct actor *actor, unsigned int number, union argument *arg)
{
	static const uint64_t periods[] = { 0, 10 * US, MS, 10 * MS, SECOND, HOUR };
	uint64_t out = ADDRESS(actor->arena->out);

	switch (number) {
	case KTALLY_IOC_LIST:
	case KTALLY_IOC_LIST_GROUPS:
	case KTALLY_IOC_LIST_PROVIDERS:
	case KTALLY_IOC_DESCRIBE:
		arg->list.buffer = out;
		arg->list.next = below(actor, 2) * some_id(actor);
		arg->list.size = KTALLY_MAX_RECORD_SIZE + below(actor, 2000);
		break;
	case KTALLY_IOC_SELECT:
		add_patterns(actor, &arg->select.patterns, &arg->select.patterns_size);
		arg->select.period_ns = PICK(actor, periods);
		arg->select.ids = out;
		arg->select.count = edge(actor);
		break;
	case KTALLY_IOC_NEXT_CALL:
		arg->call.ids = out;
		arg->call.count = KTALLY_MAX_BACKEND_COUNTERS;
		arg->call.refusal = below(actor, 4) ? 0 : EBUSY;
		break;
	case KTALLY_IOC_PUSH:
		arg->push.count = fill_values(actor, true);
		arg->push.values = ADDRESS(actor->arena->values);
		break;
	case KTALLY_IOC_QUERY:
		arg->query.status.local_id = below(actor, 6);
		arg->query.status.global_id = some_id(actor);
		break;
	case KTALLY_IOC_ACTIVE:
		arg->active.ids = out;
		arg->active.count = edge(actor);
		break;
	case KTALLY_IOC_JOB:
		arg->job.name = some_name(actor);
		arg->job.core = below(actor, 5);
		arg->job.tid = getpid();
		break;
	default:
		fill_for_session(actor, number, arg);
	}
}

/* An address only ever becomes a bad one, so that the module writes nowhere else. */
static void spoil(struct actor *actor, union argument *arg)
{
	uint64_t *word = &arg->words[below(actor, arg->req.size / 8)];
	uint64_t end = ADDRESS(actor->arena + 1);
	const uint64_t bad_addresses[] = { 0, 8, end - 4, end, UINT64_MAX - 7 };
	int shift = 32 * below(actor, 2);

	if (*word >= ADDRESS(actor->arena) && *word < end)
		*word = PICK(actor, bad_addresses);
	else
		*word = (*word & ~(0xffffffffULL << shift)) | (uint64_t)edge(actor) << shift;
}

#define COMMAND(name, kind, type, ...) \
	{ #name, KTALLY_IOC_##name, kind, sizeof(struct type), __VA_ARGS__ }

static const struct command {
	const char *name;
	unsigned int number;
	enum kind target;
	uint32_t size;
	uint32_t weight;	/* of 16 */
	uint32_t flags;
	bool admin;
} commands[] = {
	COMMAND(INFO, SESSION, ktally_info, 4),
	COMMAND(DEFINE, SESSION, ktally_define, 16),
	COMMAND(DEFINE_GROUP, SESSION, ktally_define_group, 4),
	COMMAND(LOOKUP, SESSION, ktally_lookup, 8),
	COMMAND(LIST, SESSION, ktally_list, 4),
	COMMAND(LIST_GROUPS, SESSION, ktally_list, 4),
	COMMAND(LIST_PROVIDERS, SESSION, ktally_list, 4),
	COMMAND(READ, SESSION, ktally_read, 8),
	COMMAND(JOIN, SESSION, ktally_join, 16),
	COMMAND(UPDATE, SESSION, ktally_update, 16, KTALLY_UPDATE_SET | KTALLY_UPDATE_STANDING),
	COMMAND(REOPEN, SESSION, ktally_request, 2),
	COMMAND(CAPTURE, SESSION, ktally_create, 4,
		KTALLY_CAPTURE_TREE | KTALLY_CAPTURE_FLIGHT | KTALLY_CAPTURE_SPANS),
	COMMAND(BACKEND, SESSION, ktally_backend_create, 8, KTALLY_BACKEND_SYSTEM),
	COMMAND(TRACE, SESSION, ktally_trace, 8, KTALLY_TRACE_CYCLES),
	COMMAND(THREAD, SESSION, ktally_new_thread, 3),
	COMMAND(DOORBELL, SESSION, ktally_request, 8, KTALLY_DOORBELL_URGENT),
	COMMAND(DECLARE, SESSION, ktally_declare, 16),
	COMMAND(FORGET, SESSION, ktally_declare, 4),
	COMMAND(PRUNE, SESSION, ktally_prune, 4, .admin = true),
	COMMAND(ENABLE, SESSION, ktally_request, 16, .admin = true),
	COMMAND(DISABLE, SESSION, ktally_request, 1, .admin = true),
	COMMAND(RESET, SESSION, ktally_request, 1, .admin = true),
	COMMAND(SELECT, CAPTURE, ktally_select, 16, KTALLY_SELECT_PER_JOB),
	COMMAND(START, CAPTURE, ktally_request, 12),
	COMMAND(STOP, CAPTURE, ktally_request, 2),
	COMMAND(STATUS, CAPTURE, ktally_status, 4),
	COMMAND(DESCRIBE, CAPTURE, ktally_list, 4),
	COMMAND(NEXT_CALL, BACKEND, ktally_call, 1, KTALLY_CALL_LEAVE),
	COMMAND(PUSH, BACKEND, ktally_push, 16),
	COMMAND(QUERY, BACKEND, ktally_query, 4, KTALLY_QUERY_GLOBAL),
	COMMAND(ACTIVE, BACKEND, ktally_active, 4),
	COMMAND(JOB, BACKEND, ktally_job_mark, 12, KTALLY_JOB_END),
};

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

static void install(struct actor *actor, enum kind kind, int fd)
{
	MUST(dup2(fd, slot(actor, kind)) >= 0 && !close(fd));
}

static void take_answer(struct actor *actor, unsigned int number, int result, bool spoiled)
{
	const union argument *arg = &actor->arena->arg;

	switch (number) {
	case KTALLY_IOC_REOPEN:
		return install(actor, SESSION, result);
	case KTALLY_IOC_CAPTURE:
		return install(actor, CAPTURE, result);
	case KTALLY_IOC_BACKEND:
		return install(actor, BACKEND, result);
	case KTALLY_IOC_THREAD:
		return install(actor, THREAD, result);
	case KTALLY_IOC_DEFINE:
		STORE(PICK(actor, world.ids), arg->define.id);
		break;
	case KTALLY_IOC_QUERY:
		STORE(PICK(actor, world.ids), arg->query.status.global_id);
		break;
	case KTALLY_IOC_LIST:
	case KTALLY_IOC_LIST_GROUPS:
	case KTALLY_IOC_LIST_PROVIDERS:
	case KTALLY_IOC_DESCRIBE:
		if (!spoiled)
			check_records(actor->arena->out, arg->list.used);
		break;
	}
}

static void make_request(struct actor *actor)
{
	union argument *arg = &actor->arena->arg;
	bool spoiled = !below(actor, 6);
	const struct command *command;
	int result;

	do {
		command = &PICK(actor, commands);
	} while (below(actor, 16) >= command->weight);
	memset(arg, 0, sizeof(*arg));
	actor->text_used = 0;
	arg->req.size = command->size;
	arg->req.flags = below(actor, 8) & command->flags;
	arg->req.why = ADDRESS(actor->arena->why);
	fill(actor, command->number, arg);
	if (spoiled)
		spoil(actor, arg);

	result = ioctl(slot(actor, command->target), command->number, arg);
	if (result >= 0) {
		COUNT(world.successes[_IOC_NR(command->number)]);
		take_answer(actor, command->number, result, spoiled);
	} else if (is_documented(errno)) {
		COUNT(world.refusals);
	} else {
		err(1, "%s", command->name);
	}
}

static void map_something(struct actor *actor)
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
		{ below(actor, NR_KINDS), below(actor, 70) * page, (1 + below(actor, 70)) * page },
	}, *place = &PICK(actor, places);
	typeof(*actor->mappings) *mapping = &PICK(actor, actor->mappings);
	bool writable = below(actor, 4);
	void *memory = mmap(NULL, place->size, writable ? READ_WRITE : PROT_READ, MAP_SHARED,
			    slot(actor, place->kind), place->offset);

	if (memory == MAP_FAILED)
		return;
	if (mapping->words)
		munmap(mapping->words, mapping->size);
	*mapping = (typeof(*mapping)){ memory, place->size, writable };
}

/* The first word is a cursor or a thread's head, so small steps there make the module work. */
static void touch_a_mapping(struct actor *actor)
{
	typeof(*actor->mappings) *mapping = &PICK(actor, actor->mappings);
	uint32_t *word;

	if (!mapping->words)
		return;
	word = &mapping->words[below(actor, 2) ? below(actor, 2) : below(actor, mapping->size / 4)];
	if (!mapping->writable)
		(void)LOAD(*word);
	else if (below(actor, 4))
		STORE(*word, LOAD(*word) + below(actor, 600));
	else
		STORE(*word, edge(actor));
}

static void *act(void *context)
{
	struct actor *actor = context;

	if (setting("KTALLY_FAULTS", 0))
		write_file("/proc/thread-self/make-it-fail", "1");
	/* For this thread alone. libc would signal the others, and a fault in that is fatal. */
	if (!world.with_root)
		MUST(!syscall(SYS_setresuid, ALICE, ALICE, ALICE));
	while (!LOAD(world.done)) {
		uint32_t choice = below(actor, 16);

		if (choice < 12)
			make_request(actor);
		else if (choice < 15)
			map_something(actor);
		else
			is_readable(slot(actor, below(actor, NR_KINDS)), 0);
		touch_a_mapping(actor);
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

static void start_actor(struct actor *actor, unsigned int seed)
{
	size_t page = getpagesize(), size = (sizeof(struct arena) / page + 1) * page;
	char *memory = mmap(NULL, size + page, READ_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	MUST(memory != MAP_FAILED && !mprotect(memory + size, page, PROT_NONE));
	*actor = (struct actor){ .seed = seed, .arena = (struct arena *)(memory + size) - 1 };
	MUST(!pthread_create(&actor->thread, NULL, act, actor));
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
static pid_t exercise(int root, bool with_root)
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
	for (int i = 0; i < NR_THREADS; i++)
		start_actor(&actors[i], (2 * seed + with_root) * NR_THREADS + i);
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
	for (pid = exercise(fd, false); !waitpid(pid, &status, WNOHANG); adds++) {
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

	EXPECT_EQ(0, reap(exercise(fd, true)));
	ASSERT_EQ(0, ktally_enable(fd) || ktally_reset(fd));
	EXPECT_TRUE(quotas_are_unused());
}

TEST_HARNESS_MAIN
