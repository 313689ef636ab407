/* SPDX-License-Identifier: MIT */
#ifndef KTALLY_LIB_SHARE_H
#define KTALLY_LIB_SHARE_H

#include <ktally.h>
#include <linux/ktally.h>

/* What a struct ktally_counter is the start of. It never changes once made. */
struct ktally_share {
	struct ktally_counter counter;
	uint32_t nr_cpus;
	bool gauge;
	uint32_t core;
	uint32_t cores;		/* the shares of one definition lie in an array */
	const struct ktally_counter_info *info;
};

static inline struct ktally_share *ktally_share_of(const struct ktally_counter *counter)
{
	return (struct ktally_share *)counter;
}

#endif
