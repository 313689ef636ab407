/* SPDX-License-Identifier: MIT */
#ifndef KTALLY_LIB_READER_H
#define KTALLY_LIB_READER_H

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

#endif
