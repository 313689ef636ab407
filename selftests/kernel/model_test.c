// SPDX-License-Identifier: GPL-2.0
/*
 * Random sequences of operations, by processes that come and go, compared with a model.
 * MODEL_SEED in the environment gives other sequences.
 */
#include <inttypes.h>
#include <semaphore.h>
#include <sys/mman.h>

#include "recording.h"

#define NR_STEPS	600
#define NR_WORKERS	4
#define NR_CAPTURES	2
#define NR_COUNTERS	6
/* The others are gauges. */
#define NR_ACCUMULATING	4

enum operation { REGISTER, ADD, SUB, SET, FORK, EXIT, KILL, START, SELECT, STOP, READ };

static const char *const operation_names[] = {
	"register", "add", "sub", "set", "fork", "exit", "kill", "start", "select", "stop", "read"
};

struct step {
	enum operation operation;
	int worker, other_worker, capture, counter;
	unsigned int selection;		/* a bit for each counter */
	int64_t amount;
};

/* The test posts a step to a worker's @wake, and the worker that ends it posts @done. */
static struct {
	sem_t wake[NR_WORKERS], done;
	struct step step;
	pid_t pid;
	int64_t shares[NR_COUNTERS];
} *mailbox;

static struct model {
	struct modelled_worker {
		pid_t pid;		/* 0 if there is none */
		bool joined[NR_COUNTERS];
		int64_t shares[NR_COUNTERS];
	} workers[NR_WORKERS];
	struct modelled_counter {
		bool defined;
		int64_t settled;	/* what departed workers left */
		int64_t last_read;
		struct ktally_cursor cursor;
	} counters[NR_COUNTERS];
	struct modelled_capture {
		bool running;
		unsigned int selection, seen;
		int64_t first[NR_COUNTERS], last[NR_COUNTERS];
		struct recording recording;
	} captures[NR_CAPTURES];
	int fd;
	unsigned int seed;
	unsigned int nr_steps;
	unsigned int taken[READ + 1];
} model;

static const char *const keys[NR_COUNTERS] = {
	"test.a", "test.b", "test.c", "test.d", "test.e", "test.f"
};

/* Those that stayed would hold the tests' output open, and their counters in use. */
static void kill_workers(void)
{
	for (int i = 0; i < NR_WORKERS; i++)
		if (model.workers[i].pid)
			kill(model.workers[i].pid, SIGKILL);
}

static void agree(const char *what, int counter, int64_t modelled, int64_t real)
{
	if (modelled != real)
		errx(1, "step %u, %s: %s of %s is %" PRId64 ", but %" PRId64 " in the model",
		     model.nr_steps, operation_names[mailbox->step.operation], what, keys[counter],
		     real, modelled);
}

static void be_a_worker(int self)
{
	struct ktally_counter *counters[NR_COUNTERS] = { NULL };
	const struct step *step = &mailbox->step;

	for (;;) {
		mailbox->pid = getpid();
		for (int i = 0; i < NR_COUNTERS; i++)
			mailbox->shares[i] = ktally_read(counters[i]);
		sem_post(&mailbox->done);
		/* After a fork, it is the child that answers. */
		do {
			MUST(!sem_wait(&mailbox->wake[self]));
		} while (step->operation == FORK && must_fork());

		if (step->operation == FORK)
			self = step->other_worker;
		else if (step->operation == REGISTER)
			counters[step->counter] =
				must_register(strchr(keys[step->counter], '.') + 1,
					      step->counter >= NR_ACCUMULATING);
		else if (step->operation == ADD)
			ktally_add(counters[step->counter], step->amount);
		else if (step->operation == SUB)
			ktally_sub(counters[step->counter], step->amount);
		else if (step->operation == SET)
			ktally_set(counters[step->counter], step->amount);
		else
			_exit(0);
	}
}

static void await_answer(struct modelled_worker *worker)
{
	MUST(!sem_wait(&mailbox->done));
	worker->pid = mailbox->pid;
	for (int i = 0; i < NR_COUNTERS; i++)
		agree("a share", i, worker->shares[i], mailbox->shares[i]);
}

static int64_t modelled_total(int counter)
{
	int64_t total = model.counters[counter].settled;

	for (int i = 0; i < NR_WORKERS; i++)
		total += model.workers[i].shares[counter];
	return total;
}

static void update(const struct step *step)
{
	struct modelled_counter *counter = &model.counters[step->counter];
	struct modelled_worker *worker = &model.workers[step->worker];
	int64_t *share = &worker->shares[step->counter];

	if (step->operation == REGISTER)
		worker->joined[step->counter] = true;
	else if (worker->joined[step->counter] && step->operation == SET)
		*share = step->amount;
	else if (worker->joined[step->counter])
		*share += step->operation == ADD ? step->amount : -step->amount;
	sem_post(&mailbox->wake[step->worker]);
	await_answer(worker);
	if (step->operation == REGISTER && !counter->defined) {
		counter->defined = true;
		MUST(!ktally_cursor_init(&counter->cursor, model.fd, keys[step->counter]));
	}
}

/* The child of a worker has its counters, and the child of the test has none. */
static void fork_worker(const struct step *step)
{
	struct modelled_worker *parent = &model.workers[step->worker];
	struct modelled_worker *child = &model.workers[step->other_worker];

	MUST(!sem_init(&mailbox->wake[step->other_worker], true, 0));
	if (parent->pid) {
		memcpy(child->joined, parent->joined, sizeof(child->joined));
		sem_post(&mailbox->wake[step->worker]);
	} else if (!must_fork()) {
		be_a_worker(step->other_worker);
	}
	await_answer(child);
}

static void end_worker(int index, bool by_force)
{
	struct modelled_worker *worker = &model.workers[index];
	int handle = syscall(SYS_pidfd_open, worker->pid, 0);

	MUST(handle >= 0);
	MUST(!(by_force ? kill(worker->pid, SIGKILL) : sem_post(&mailbox->wake[index])));
	MUST(is_readable(handle, -1) && !close(handle));
	for (int i = 0; i < NR_ACCUMULATING; i++)
		model.counters[i].settled += worker->shares[i];
	*worker = (struct modelled_worker){ 0 };
}

static void select_counters(struct modelled_capture *capture, unsigned int selection)
{
	const char *patterns[NR_COUNTERS];
	size_t count = 0;

	for (int i = 0; i < NR_COUNTERS; i++)
		if (selection & 1 << i)
			patterns[count++] = keys[i];
	MUST(!ktally_capture_select(capture->recording.fd, &(struct ktally_selection){
		.patterns = patterns, .nr_patterns = count
	}));
	capture->selection = selection;
}

/* Some never tick, and some tick into a small ring that is read only at the end. */
static void start_capture(struct modelled_capture *capture, const struct step *step)
{
	*capture = (struct modelled_capture){ .running = true, .selection = 1 << step->counter };
	start(&capture->recording, model.fd, keys[step->counter], step->amount % 2 ? HOUR : 2 * MS,
	      OPTIONS(.ring_size = 1));
}

static void stop_capture(struct modelled_capture *capture)
{
	struct recording *recording = &capture->recording;

	finish(recording);
	for (int i = 0; i < NR_COUNTERS; i++) {
		const struct track *track = find_track(recording, keys[i]);

		agree("the presence in a capture", i, !!(capture->seen & 1 << i), !!track);
		if (!track)
			continue;
		agree("a capture's base", i, capture->first[i], track->first);
		agree("a capture's last value", i, capture->last[i], track->last);
	}
	ktally_reader_free(recording->reader);
	close(recording->fd);
	free(recording->tracks);
	capture->running = false;
}

static void read_counter(int index)
{
	struct modelled_counter *counter = &model.counters[index];
	int64_t delta, total = modelled_total(index);

	if (!counter->defined) {
		MUST(!ktally_lookup(model.fd, keys[index]) && errno == ENOENT);
		return;
	}
	agree("the total", index, total, total_of(model.fd, keys[index]));
	MUST(!ktally_cursor_delta(&counter->cursor, &delta));
	agree("a cursor's delta", index, total - counter->last_read, delta);
	counter->last_read = total;
}

/* A capture has each counter's total from when it was first selected, and from when last. */
static void note_totals(struct modelled_capture *capture)
{
	for (int i = 0; capture->running && i < NR_COUNTERS; i++) {
		if (!(capture->selection & 1 << i) || !model.counters[i].defined)
			continue;
		capture->last[i] = modelled_total(i);
		if (!(capture->seen & 1 << i))
			capture->first[i] = capture->last[i];
		capture->seen |= 1 << i;
	}
}

static bool is_possible(const struct step *step)
{
	if (step->operation == FORK)
		return !model.workers[step->other_worker].pid;
	if (step->operation <= KILL)
		return model.workers[step->worker].pid;
	return step->operation == READ ||
	       model.captures[step->capture].running == (step->operation != START);
}

static void take_step(const struct step *step)
{
	struct modelled_capture *capture = &model.captures[step->capture];

	mailbox->step = *step;
	if (step->operation <= SET)
		update(step);
	else if (step->operation == FORK)
		fork_worker(step);
	else if (step->operation <= KILL)
		end_worker(step->worker, step->operation == KILL);
	else if (step->operation == START)
		start_capture(capture, step);
	else if (step->operation == SELECT)
		select_counters(capture, step->selection);
	else if (step->operation == STOP)
		stop_capture(capture);
	else
		read_counter(step->counter);
	for (int i = 0; i < NR_CAPTURES; i++)
		note_totals(&model.captures[i]);
	model.taken[step->operation]++;
	model.nr_steps++;
}

static int below(unsigned int limit)
{
	return rand_r(&model.seed) % limit;
}

static struct step random_step(void)
{
	static const enum operation odds[] = {
		REGISTER, REGISTER, REGISTER, REGISTER, REGISTER, ADD, ADD, ADD, ADD, ADD, ADD,
		SUB, SUB, SUB, SET, SET, SET, FORK, FORK, FORK, FORK, EXIT, KILL,
		START, START, SELECT, SELECT, SELECT, STOP, READ, READ, READ, READ,
	};
	struct step step = { .operation = odds[below(ARRAY_SIZE(odds))] };

	step.worker = below(NR_WORKERS);
	step.other_worker = below(NR_WORKERS);
	step.capture = below(NR_CAPTURES);
	step.counter = below(NR_COUNTERS);
	step.selection = below(1 << NR_COUNTERS);
	step.amount = below(2001) - 1000;
	step.amount *= below(2) ? 1 : 0x10000000001;
	return step;
}

static void wind_up(void)
{
	for (int i = 0; i < NR_WORKERS; i++)
		if (model.workers[i].pid)
			take_step(&(struct step){ KILL, .worker = i });
	for (int i = 0; i < NR_CAPTURES; i++)
		if (model.captures[i].running)
			take_step(&(struct step){ STOP, .capture = i });
	for (int i = 0; i < NR_COUNTERS; i++)
		take_step(&(struct step){ READ, .counter = i });
}

FIXTURE(sequence) {
};

FIXTURE_VARIANT(sequence) {
	unsigned int number;
};

FIXTURE_VARIANT_ADD(sequence, first) { 1 };
FIXTURE_VARIANT_ADD(sequence, second) { 2 };
FIXTURE_VARIANT_ADD(sequence, third) { 3 };

FIXTURE_SETUP(sequence)
{
	model.seed = 3 * strtoul(getenv("MODEL_SEED") ?: "0", NULL, 10) + variant->number;
	model.fd = open_fresh();
	mailbox = mmap(NULL, sizeof(*mailbox), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
		       -1, 0);
	MUST(mailbox != MAP_FAILED && !sem_init(&mailbox->done, true, 0));
	/* Nobody reaps a worker. */
	signal(SIGCHLD, SIG_IGN);
	atexit(kill_workers);
}

FIXTURE_TEARDOWN(sequence)
{
}

TEST_F(sequence, agrees_with_the_model)
{
	while (model.nr_steps < NR_STEPS) {
		struct step step = random_step();

		if (is_possible(&step))
			take_step(&step);
	}
	for (size_t i = 0; i < ARRAY_SIZE(model.taken); i++)
		EXPECT_GT(model.taken[i], 0);
	wind_up();
}

TEST_HARNESS_MAIN
