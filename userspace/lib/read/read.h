/* SPDX-License-Identifier: MIT */
#ifndef KTALLY_LIB_READ_H
#define KTALLY_LIB_READ_H

#include <ktally/capture.h>
#include <lib/core/core.h>

/* The start of a ring's reader and of a file's, each in one block to free(). */
struct ktally_reader {
	/* Point at the next whole record and return 1, or return -1. */
	int (*next)(struct ktally_reader *reader, const struct ktally_record **record);
	/* After the stop record, return 0 or -1. May be NULL. */
	int (*check_end)(struct ktally_reader *reader);
	void (*release)(struct ktally_reader *reader);	/* may be NULL */
	bool ended;
};

/* Steps through the records of a list request. Release it with free(). */
struct ktally_listing {
	int fd;
	unsigned int number;
	struct ktally_list request;
	__u32 offset;
	__u64 batch[KTALLY_MAX_RECORD_SIZE / 2];
};

#pragma GCC visibility push(hidden)

struct ktally_listing *ktally_listing_new(int fd, unsigned int number);

/* Return 1 for a record, 0 at the end, or -1. */
int ktally_listing_next(struct ktally_listing *listing, const struct ktally_record **record);

#pragma GCC visibility pop

#endif
