/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KTALLY_CHARDEV_H
#define KTALLY_CHARDEV_H

#include "scope.h"

/* One open file of /dev/ktally. A mapping holds the file, so it outlives close(). */
struct ktally_session {
	struct ktally_scope scope;
	struct ktally_provider *provider;	/* set once, under ktally_lock, by the first join */
	struct ktally_tracer *tracer;		/* likewise, by the first span */
	u64 cookie;
	atomic64_t seen_generation;
};

int ktally_session_provide(struct ktally_session *session, char *why);
long ktally_session_ioctl(struct file *file, unsigned int number, unsigned long address);

int ktally_chardev_init(void);
void ktally_chardev_exit(void);

#endif
