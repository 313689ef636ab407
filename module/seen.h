/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KTALLY_SEEN_H
#define KTALLY_SEEN_H

#include <linux/hashtable.h>
#include <linux/pid.h>
#include <linux/siphash.h>

#include "core.h"

/* What a capture has counted already, so that it counts things and not attempts. */
struct ktally_seen {
	DECLARE_HASHTABLE(entries, 8);
	siphash_key_t secret;	/* for turning a text into a key */
	u32 count;
	u32 kib;	/* charged for the entries */
};

/* Both need ktally_lock. @payer is the capture's user. */
bool ktally_seen_add(struct ktally_seen *seen, kuid_t payer, u64 key, struct pid *pid);
void ktally_seen_clear(struct ktally_seen *seen, kuid_t payer);

#endif
