/* SPDX-License-Identifier: MIT */
#ifndef KTALLY_LIB_LISTING_H
#define KTALLY_LIB_LISTING_H

#include <linux/ktally.h>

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
