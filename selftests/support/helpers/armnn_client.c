// SPDX-License-Identifier: GPL-2.0
/*
 * Writes what an Arm NN program sends. Usage: armnn_client STEP...
 *
 *   connect, bytewise   use the socket in place of standard output; write single bytes
 *   hello[=SOFTWARE]    the metadata; "ack" waits for the answer
 *   directory[=FLAW]    FLAW is overlap or device
 *   value=UID:NUMBER    a sample
 *   many=COUNT          a directory of benchscale.n0 and on
 *   samples=COUNT       each adds 1 to all of those
 *   clients=COUNT       connections, each with a hello and "many=8"
 *   rounds=COUNT        a sample from each of those in turn, with a pause after each
 *   network[=late|odd]  two layers; described late, or late with a third workload
 *   infer=COUNT         inferences of 1000 ns with executions of 100 and 200; prints the
 *                       first one's CLOCK_MONOTONIC time on standard error
 *   hex=BYTES, file=PATH, touch=PATH, await=PATH
 */
#include <sys/param.h>

#include "armnn_steps.h"

enum label {
	NAME = 1000, TYPE, BACKEND, CHILD, EXECUTION_OF, LAYER, WORKLOAD, NETWORK, INFERENCE,
	EXECUTION, START, END, CPU, FIRST, SECOND, START_CLASS, END_CLASS
};

enum entity { THE_NETWORK, LAYER_1, LAYER_2, WORKLOAD_1 };
enum link { RETAINS, EXECUTES, LABELS = 3 };

struct counter {
	uint16_t uid, last_uid, set, device, step, absolute;
	double multiplier;
	const char *name, *units;
};

static uint8_t body[1 << 20];
static size_t used;
static int out = STDOUT_FILENO;
static bool bytewise;
static clockid_t client_clock = CLOCK_MONOTONIC_RAW;
static uint64_t next_guid = 2000;
static uint32_t nr_many;
static int clients[256];
static size_t nr_clients;

static void emit(const void *data, size_t size)
{
	size_t part = bytewise ? 1 : size;

	for (size_t done = 0; done < size; done += part)
		if (write(out, (const char *)data + done, part) != (ssize_t)part)
			err(1, "write");
}

static void send_packet(uint32_t header)
{
	emit((uint32_t[]){ header, used }, 8);
	emit(body, used);
	used = 0;
}

static void add(const void *data, size_t size)
{
	memcpy(body + used, data, size);
	used += size;
}

#define ADD(type, ...) do {			\
	const type numbers[] = { __VA_ARGS__ };	\
						\
	add(numbers, sizeof(numbers));		\
} while (0)

static void add_string(const char *text)
{
	size_t size = strlen(text) + 1;

	ADD(uint32_t, size);
	add(text, size);
	add("\0\0\0", -size % 4);
}

static void link_to_here(size_t field, size_t base)
{
	memcpy(body + field, &(uint32_t){ used - base }, 4);
}

static void hello(const char *software)
{
	if (*software)
		client_clock = CLOCK_MONOTONIC;
	ADD(uint32_t, MAGIC, VERSION_1, 4096, 77, 40, 45, 53, 46, 0, 0);
	add("ArmNN\0forged", 13);
	software = *software ? software : "Armnn 22.0";
	add(software, strlen(software) + 1);
	link_to_here(32, 0);
	ADD(uint32_t, 1 << 16, METADATA, VERSION_1);
	send_packet(METADATA);
}

static void add_category(const char *name, const struct counter *counters, uint32_t count)
{
	size_t start = used, table = start + 12;

	ADD(uint32_t, count << 16, 12, 12 + 4 * count);
	used += 4 * count;
	add_string(name);
	for (uint32_t i = 0; i < count; i++) {
		size_t record = used;

		link_to_here(table + 4 * i, table);
		add(&counters[i], 12);
		ADD(double, counters[i].multiplier);
		ADD(uint32_t, 32, 0, 0);
		add_string(counters[i].name);
		link_to_here(record + 24, record);
		add_string("Forged");
		link_to_here(record + 28, record);
		add_string(counters[i].units);
	}
}

static void directory(const char *flaw)
{
	const struct counter builtin = { 4, 4, 0, 0, 0, 0, 1, "Inferences run", "inferences" };
	const struct counter own[] = {
		{ 5, 6, 2, strcmp(flaw, "device") ? 1 : 9, 0, 0, 0.001, "Busy", "s" },
		{ strcmp(flaw, "overlap") ? 7 : 6, 7, 0, 0, 1, 1, -1.0 / 3, "Level", "" },
		{ 8, 8, 0, 0, 0, 0, 1, "Hits!", "" },
		{ 9, 9, 0, 0, 0, 0, 1, "hits", "" },
		{ 10, 10, 0, 0, 0, 0, 1, "a\033b", "" },
		{ 11, 11, 0, 0, 0, 0, 1, "Scale", "" },
	};

	ADD(uint32_t, 1 << 16, 24, 1 << 16, 28, 2 << 16, 32, 16, 0, 0, 0);
	ADD(uint32_t, 1 << 16 | 2, 8);
	add_string("npu 0");
	link_to_here(28, 28);
	ADD(uint32_t, 2 << 16 | 3, 8);
	add_string("Slots");
	link_to_here(32, 32);
	add_category("3D", own, sizeof(own) / sizeof(*own));
	link_to_here(36, 32);
	add_category("ArmNN_Runtime", &builtin, 1);
	send_packet(DIRECTORY);
}

static void value(const char *text)
{
	uint64_t time = time_of(client_clock);

	ADD(uint64_t, time);
	ADD(uint16_t, strtoul(text, NULL, 10));
	ADD(uint32_t, strtoul(text + strcspn(text, ":") + 1, NULL, 10));
	send_packet(SAMPLE);
}

static void many(const char *count)
{
	static struct counter counters[4096];
	static char names[4096][8];

	nr_many = MIN(strtoul(count, NULL, 10), 4096);
	for (uint32_t i = 0; i < nr_many; i++) {
		sprintf(names[i], "n%u", (uint16_t)i);
		counters[i] = (struct counter){ i, i, 0, 0, 0, 0, 1, names[i], "" };
	}
	ADD(uint32_t, 0, 24, 0, 24, 1 << 16, 24, 4);
	add_category("benchscale", counters, nr_many);
	send_packet(DIRECTORY);
}

static void samples(const char *count)
{
	for (long left = strtol(count, NULL, 10); left > 0; left--) {
		ADD(uint64_t, time_of(client_clock));
		for (uint32_t uid = 0; uid < nr_many; uid++)
			ADD(uint16_t, uid, 1, 0);
		send_packet(SAMPLE);
	}
}

static void connect_to_server(void)
{
	out = socket(AF_UNIX, SOCK_STREAM, 0);
	if (connect(out, (const struct sockaddr *)&gatord_address, sizeof(gatord_address)))
		err(1, "connect");
}

static void await_ack(void)
{
	if (read(out, body, 8) != 8 || memcmp(body, "\0\0\1\0\0\0\0", 8))
		errx(1, "no acknowledgment");
}

static void connect_clients(const char *count)
{
	while (nr_clients < MIN(strtoul(count, NULL, 10), sizeof(clients) / sizeof(*clients))) {
		connect_to_server();
		clients[nr_clients++] = out;
		hello("");
		await_ack();
		many("8");
	}
}

static void rounds(const char *count)
{
	for (long left = strtol(count, NULL, 10); left > 0; left--) {
		for (size_t i = 0; i < nr_clients; i++) {
			out = clients[i];
			samples("1");
			usleep(1000);
		}
	}
}

static void relate(enum link kind, uint64_t head, uint64_t tail, uint64_t attribute)
{
	next_guid++;
	ADD(uint32_t, 3, kind);
	ADD(uint64_t, next_guid, head, tail, attribute);
}

static uint64_t typed(uint64_t guid, enum label type)
{
	ADD(uint32_t, 1);
	ADD(uint64_t, guid);
	relate(LABELS, guid, type, TYPE);
	return guid;
}

static void well_known(void)
{
	static const char *const texts[] = {
		"name", "type", "backendId", "child", "execution_of", "layer", "workload",
		"network", "inference", "workload_execution", "start_of_life", "end_of_life",
		"CpuRef", "first", "second"
	};

	for (int label = NAME; label <= SECOND; label++) {
		ADD(uint32_t, 0);
		ADD(uint64_t, label);
		add_string(texts[label - NAME]);
	}
	for (int i = 0; i < 2; i++) {
		ADD(uint32_t, 2);
		ADD(uint64_t, START_CLASS + i, START + i);
	}
}

static void network(const char *how)
{
	well_known();
	typed(THE_NETWORK, NETWORK);
	for (int i = 0; i < 2; i++) {
		relate(LABELS, typed(LAYER_1 + i, LAYER), FIRST + i, NAME);
		relate(RETAINS, THE_NETWORK, LAYER_1 + i, CHILD);
		for (int n = 0; n < (strcmp(how, "odd") ? 2 : 3); n++) {
			if (!*how && n != i)
				continue;
			relate(LABELS, typed(WORKLOAD_1 + n, WORKLOAD), CPU, BACKEND);
			relate(RETAINS, LAYER_1 + i, WORKLOAD_1 + n, CHILD);
		}
	}
	send_packet(TIMELINE);
}

static void event(uint64_t entity, enum label event_class, uint64_t time)
{
	uint64_t guid = ++next_guid;

	ADD(uint32_t, 4, time, time >> 32, out == STDOUT_FILENO ? 78 : getpid());
	ADD(uint64_t, guid);
	relate(EXECUTES, entity, guid, event_class);
}

static void infer(void)
{
	uint64_t inference = typed(++next_guid, INFERENCE), time = time_of(client_clock);

	relate(RETAINS, THE_NETWORK, inference, EXECUTION_OF);
	event(inference, START_CLASS, time);
	for (int i = 0; i < 2; i++) {
		uint64_t execution = typed(++next_guid, EXECUTION);

		relate(RETAINS, inference, execution, CHILD);
		relate(RETAINS, WORKLOAD_1 + i, execution, EXECUTION_OF);
		event(execution, START_CLASS, time + 100 + 200 * i);
		event(execution, END_CLASS, time + 200 + 300 * i);
	}
	event(inference, END_CLASS, time + 1000);
	while (time_of(client_clock) <= time + 1000)
		;
	send_packet(TIMELINE);
}

static void infer_often(const char *count)
{
	fprintf(stderr, "%llu\n", (unsigned long long)time_of(CLOCK_MONOTONIC));
	for (long left = strtol(count, NULL, 10); left > 0; left--)
		infer();
}

static void copy_file(const char *path)
{
	int fd = open(path, O_RDONLY);
	ssize_t size;

	while ((size = read(fd, body, sizeof(body))) > 0)
		emit(body, size);
	if (size)
		err(1, "%s", path);
}

static void send_hex(const char *text)
{
	emit(body, from_hex(text, body));
}

static void await_file(const char *path)
{
	while (access(path, F_OK))
		usleep(10000);
}

static void take_step(const char *step)
{
	static const struct {
		const char *name;
		void (*run)(const char *value);
	} steps[] = {
		{ "hello", hello }, { "directory", directory }, { "value", value },
		{ "network", network }, { "infer", infer_often }, { "hex", send_hex },
		{ "file", copy_file }, { "touch", touch }, { "await", await_file },
		{ "many", many }, { "samples", samples }, { "clients", connect_clients },
		{ "rounds", rounds },
	};

	for (size_t i = 0; i < sizeof(steps) / sizeof(*steps); i++) {
		if (step_is(step, steps[i].name)) {
			steps[i].run(step_is(step, steps[i].name));
			return;
		}
	}
	if (step_is(step, "connect"))
		connect_to_server();
	else if (step_is(step, "ack"))
		await_ack();
	else if (step_is(step, "bytewise"))
		bytewise = true;
	else
		errx(2, "unknown step %s", step);
}

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++)
		take_step(argv[i]);
	/* The server closes once it has converted everything. */
	if (out != STDOUT_FILENO && !shutdown(out, SHUT_WR))
		while (read(out, body, sizeof(body)) > 0)
			;
	return 0;
}
