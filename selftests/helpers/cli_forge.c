// SPDX-License-Identifier: GPL-2.0
/*
 * Writes a capture with chosen contents. Each line of input is a record: its
 * type, its time in milliseconds, and then
 *
 *   start PERIOD_MS      period PERIOD_MS      loss MISSED LOST      stop      unknown
 *   sample ID=VALUE...   more ID=VALUE...      (a sample that goes on)
 *   counter ID KEY VALUE [gauge] [step] [units=TEXT] [times=N/D] [core=N/CORES]
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <ktally/capture.h>

#define NS_PER_MS	1000000
#define UNKNOWN_TYPE	999
/* What a file may hold, which is more than the module writes. */
#define MAX_RECORD_SIZE	(64 << 10)

static union {
	struct ktally_record head;
	struct ktally_record_start start;
	struct ktally_record_counter counter;
	struct ktally_record_sample sample;
	struct ktally_record_loss loss;
	struct ktally_record_period period;
	struct ktally_record_stop stop;
	char bytes[MAX_RECORD_SIZE];
} record;

static char *next_word(void)
{
	return strtok(NULL, "\n ");
}

static char *needed_word(void)
{
	char *word = next_word();

	if (!word)
		errx(EXIT_FAILURE, "a line is too short");
	return word;
}

static uint64_t next_number(void)
{
	return strtoull(needed_word(), NULL, 10);
}

static uint64_t next_time(void)
{
	return strtod(needed_word(), NULL) * NS_PER_MS;
}

static size_t forge_counter(void)
{
	struct ktally_record_counter *counter = &record.counter;
	char *key, *word, *units = "";

	counter->id = next_number();
	key = needed_word();
	counter->value = next_number();
	counter->cores = 1;
	counter->numerator = 1;
	counter->denominator = 1;
	counter->text_offset = sizeof(*counter);
	while ((word = next_word())) {
		char *value = strchrnul(word, '=') + 1;

		if (!strcmp(word, "gauge")) {
			counter->kind = KTALLY_KIND_GAUGE;
		} else if (!strcmp(word, "step")) {
			counter->interpolation = KTALLY_INTERPOLATION_STEP;
		} else if (!strncmp(word, "units=", 6)) {
			units = value;
		} else if (!strncmp(word, "times=", 6)) {
			counter->numerator = strtol(value, &value, 10);
			counter->denominator = strtoul(value + 1, NULL, 10);
		} else if (!strncmp(word, "core=", 5)) {
			counter->core = strtoul(value, &value, 10);
			counter->cores = strtoul(value + 1, NULL, 10);
		}
	}
	return sizeof(*counter) + 1 + sprintf(counter->text, "%s%ctest%c%c%cName%c%s%c",
					      key, 0, 0, 0, 0, 0, units, 0);
}

static size_t forge_sample(void)
{
	struct ktally_value *value = record.sample.values;

	for (char *word; (word = next_word()); value++) {
		value->id = strtoul(word, &word, 10);
		value->value = strtoull(word + 1, NULL, 10);
	}
	return (char *)value - record.bytes;
}

/* Returns the record's size. */
static size_t forge(const char *type)
{
	if (!strcmp(type, "start")) {
		record.head.type = KTALLY_RECORD_START;
		record.start.period_ns = next_time();
		return sizeof(record.start);
	}
	if (!strcmp(type, "counter")) {
		record.head.type = KTALLY_RECORD_COUNTER;
		return forge_counter();
	}
	if (!strcmp(type, "sample") || !strcmp(type, "more")) {
		record.head.type = KTALLY_RECORD_SAMPLE;
		record.head.flags = strcmp(type, "more") ? 0 : KTALLY_SAMPLE_MORE;
		return forge_sample();
	}
	if (!strcmp(type, "loss")) {
		record.head.type = KTALLY_RECORD_LOSS;
		record.loss.loss.missed = next_number();
		record.loss.loss.lost = next_number();
		return sizeof(record.loss);
	}
	if (!strcmp(type, "period")) {
		record.head.type = KTALLY_RECORD_PERIOD;
		record.period.period_ns = next_time();
		return sizeof(record.period);
	}
	record.head.type = strcmp(type, "stop") ? UNKNOWN_TYPE : KTALLY_RECORD_STOP;
	return sizeof(record.stop);
}

int main(void)
{
	static char line[MAX_RECORD_SIZE - 256];

	fwrite(ktally_file_header(), ktally_file_header()->size, 1, stdout);
	while (fgets(line, sizeof(line), stdin)) {
		const char *type = strtok(line, "\n ");

		if (!type)
			continue;
		memset(&record, 0, sizeof(record));
		record.head.time = next_time();
		record.head.size = (forge(type) + KTALLY_RECORD_ALIGN - 1) & -KTALLY_RECORD_ALIGN;
		fwrite(&record, record.head.size, 1, stdout);
	}
	return fclose(stdout) ? EXIT_FAILURE : EXIT_SUCCESS;
}
