/* SPDX-License-Identifier: GPL-2.0 */
/* A counter whose value is a number in a file. */
#ifndef CLI_BOARD_SENSOR_H
#define CLI_BOARD_SENSOR_H

#include <stddef.h>

#include <ktally.h>

#include "board/number.h"

/**
 * struct sensor - it lasts as long as the program
 * @info: the counter's definition, with its key
 * @bits: the width at which a running total wraps, or 0
 * @path: the file
 * @fault_path: a file that is not 0 while @path is not to be trusted, or NULL
 * @format: where the number is in the file
 * @last: its last reading
 * @slow: that reading took long
 * @complained: the user has heard what is wrong with it
 */
struct sensor {
	struct ktally_counter_info info;
	uint32_t bits;
	char *path;
	char *fault_path;
	struct number_format format;
	int64_t last;
	bool slow;
	bool complained;
};

struct sensors {
	struct sensor *items;
	size_t count;
	uint64_t max_period_ns;	/* for those that wrap, or 0 */
};

/* The result is valid until the next call. */
struct sensor *sensors_add(struct sensors *sensors, const struct sensor *sensor);

struct sensor *sensors_find(const struct sensors *sensors, const char *key);

/* Returns NULL, or why there is no reading. */
const char *sensor_read(const struct sensor *sensor, struct number *number);

/* The text of a file until the next call, or NULL with errno set. */
const char *read_attribute(const char *path);

#endif /* CLI_BOARD_SENSOR_H */
