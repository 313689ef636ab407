// SPDX-License-Identifier: GPL-2.0
/*
 * Stands for gatord, and fails on whatever gatord would hang up on. It prints a line for
 * each packet but samples and messages, and keeps the stream in the file "stream".
 * Usage: armnn_server STEP...
 *
 *   accept          drop the client, if any, and take the next
 *   hex=BYTES       send commands
 *   until=HEADER    read up to such a packet
 *   end             read until the client closes, and print each UID's sum and last value
 *   touch=PATH      create that file
 */
#include "armnn_steps.h"

#define NR_UIDS 65536
#define REQUIRE(condition) ((condition) ? (void)0 : errx(1, "gatord demands: %s", #condition))

static uint8_t body[1 << 20];
static uint32_t size;
static int client = -1;
static FILE *stream;
static bool greeted;
static uint64_t accepted;
static uint64_t sums[NR_UIDS], lasts[NR_UIDS], nr_values[NR_UIDS];
static struct {
	bool counters[NR_UIDS];
	const char *devices[NR_UIDS], *sets[NR_UIDS];
	char *names[1024];
	size_t nr_names;
} listed;

static uint64_t number_at(size_t offset, size_t width)
{
	uint64_t number = 0;

	REQUIRE(offset + width <= size);
	memcpy(&number, body + offset, width);
	return number;
}

/* Follows the offset at @field, which counts from @base. */
static size_t follow(size_t base, size_t field)
{
	return base + number_at(field, 4);
}

static const char *string_at(size_t offset)
{
	REQUIRE(number_at(follow(offset + 3, offset), 1) == 0);
	for (const uint8_t *byte = body + offset + 4; *byte; byte++)
		REQUIRE(*byte < 0x80);
	return (const char *)body + offset + 4;
}

static void check_metadata(void)
{
	size_t table = follow(0, 32), count = number_at(table, 4) >> 16;

	REQUIRE(number_at(0, 4) == MAGIC && number_at(4, 4) >> 22 == 1);
	for (size_t field = 16; field <= 32; field += 4)
		REQUIRE(follow(0, field) >= 40 && follow(0, field) < size);
	for (size_t i = 0; i < count; i++)
		REQUIRE(number_at(table + 8 + 8 * i, 4) >> 22 == 1);
	printf("metadata %s %zu\n", body + follow(0, 16), count);
	greeted = true;
}

static void check_groups(size_t field, const char **names, const char *kind)
{
	size_t table = follow(0, field + 4);

	for (size_t i = 0; i < number_at(field + 2, 2); i++) {
		size_t record = follow(table, table + 4 * i), uid = number_at(record + 2, 2);

		REQUIRE(uid && !names[uid]);
		names[uid] = string_at(follow(record, record + 4));
		printf("%s %s %d\n", kind, names[uid], (int)number_at(record, 2));
	}
}

static void check_counter(const char *category, size_t record)
{
	size_t uid = number_at(record, 2), last = number_at(record + 2, 2);
	size_t set = number_at(record + 4, 2), device = number_at(record + 6, 2);
	double multiplier;
	char *name;

	REQUIRE((!set || listed.sets[set]) && (!device || listed.devices[device]));
	REQUIRE(uid <= last && number_at(record + 10, 2) <= 1);
	for (size_t core = uid; core <= last; core++) {
		REQUIRE(!listed.counters[core]);
		listed.counters[core] = true;
	}
	string_at(follow(record, record + 24));
	REQUIRE(asprintf(&name, "%s/%s/%s/%s", category, listed.devices[device] ?: "",
			 listed.sets[set] ?: "", string_at(follow(record, record + 20))) > 0);
	for (size_t i = 0; i < listed.nr_names; i++)
		REQUIRE(strcmp(name, listed.names[i]));
	REQUIRE(listed.nr_names < sizeof(listed.names) / sizeof(*listed.names));
	listed.names[listed.nr_names++] = name;
	memcpy(&multiplier, body + record + 12, sizeof(multiplier));
	printf("counter %zu-%zu %s class %d times %g %s\n", uid, last, name,
	       (int)number_at(record + 10, 2), multiplier,
	       number_at(record + 28, 4) ? string_at(follow(record, record + 28)) : "-");
}

static void check_directory(void)
{
	size_t categories = follow(0, 20);

	memset(&listed, 0, sizeof(listed));
	puts("directory");
	check_groups(0, listed.devices, "device");
	check_groups(8, listed.sets, "set");
	for (size_t i = 0; i < number_at(18, 2); i++) {
		size_t record = follow(categories, categories + 4 * i);
		size_t table = follow(record, record + 4);

		for (size_t n = 0; n < number_at(record + 2, 2); n++)
			check_counter(string_at(follow(record, record + 8)),
				      follow(table, table + 4 * n));
	}
}

static void check_sample(size_t start)
{
	REQUIRE(size >= start && (size - start) % 6 == 0);
	REQUIRE(number_at(0, 8) >= accepted && number_at(0, 8) <= time_of(CLOCK_MONOTONIC_RAW));
	for (size_t at = start; at < size; at += 6) {
		size_t uid = number_at(at, 2);

		lasts[uid] = number_at(at + 2, 4);
		sums[uid] += lasts[uid];
		nr_values[uid]++;
	}
}

static void check_echo(void)
{
	REQUIRE(size % 2 == 0);
	printf("echo %d", (int)number_at(0, 4));
	for (size_t at = 4; at < size; at += 2)
		printf(" %d", (int)number_at(at, 2));
	putchar('\n');
}

static void check_packet(uint32_t header)
{
	REQUIRE(greeted || header == METADATA);
	if (header == METADATA)
		check_metadata();
	else if (header == DIRECTORY)
		check_directory();
	else if (header == SELECTION)
		check_echo();
	else if (header == SAMPLE || header == BEFORE_JOB || header == AFTER_JOB)
		check_sample(header == SAMPLE ? 8 : 16);
	else if (header == TIMELINE_TABLE)
		printf("timeline directory %u\n", size);
	else
		REQUIRE(header == TIMELINE);
	if (header == AFTER_JOB)
		printf("after job %d\n", (int)number_at(18, 4));
}

/* Returns its header, or -1 at the end. */
static long read_packet(void)
{
	uint32_t head[2];

	if (recv(client, head, sizeof(head), MSG_WAITALL) <= 0)
		return -1;
	size = head[1];
	REQUIRE(size <= sizeof(body) &&
		(!size || recv(client, body, size, MSG_WAITALL) == (ssize_t)size));
	fwrite(head, sizeof(head), 1, stream);
	fwrite(body, size, 1, stream);
	check_packet(head[0]);
	return head[0];
}

static void read_until(long wanted)
{
	for (long header; (header = read_packet()) != wanted;)
		if (header < 0)
			errx(1, "the client left before it sent %08lx", wanted);
}

static void read_to_end(void)
{
	read_until(-1);
	for (int uid = 0; uid < NR_UIDS; uid++)
		if (nr_values[uid])
			printf("uid %d sum %llu last %llu\n", uid, (unsigned long long)sums[uid],
			       (unsigned long long)lasts[uid]);
}

static void send_hex(const char *text)
{
	ssize_t count = from_hex(text, body);

	REQUIRE(write(client, body, count) == count);
}

int main(int argc, char **argv)
{
	int listener = socket(AF_UNIX, SOCK_STREAM, 0);

	setlinebuf(stdout);
	stream = fopen("stream", "w");
	if (bind(listener, (const struct sockaddr *)&gatord_address, sizeof(gatord_address)) ||
	    listen(listener, 1) || !stream)
		err(1, "cannot start");
	for (int i = 1; i < argc; i++) {
		const char *step = argv[i], *value = step + strcspn(step, "=") + 1;

		if (step_is(step, "accept")) {
			close(client);
			client = accept(listener, NULL, NULL);
			accepted = time_of(CLOCK_MONOTONIC_RAW);
			greeted = false;
		} else if (step_is(step, "hex")) {
			send_hex(value);
		} else if (step_is(step, "until")) {
			read_until(strtol(value, NULL, 16));
		} else if (step_is(step, "end")) {
			read_to_end();
		} else if (step_is(step, "touch")) {
			touch(value);
		} else {
			errx(2, "unknown step %s", step);
		}
	}
	return fclose(stream);
}
