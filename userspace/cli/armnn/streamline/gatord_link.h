/* SPDX-License-Identifier: GPL-2.0 */
/* The connection to gatord, as those who send on it see it. */
#ifndef CLI_ARMNN_STREAMLINE_GATORD_LINK_H
#define CLI_ARMNN_STREAMLINE_GATORD_LINK_H

#include "armnn/protocol/packet.h"

struct gatord_link {
	int socket;
	int signals;		/* a signalfd, which stays readable */
	struct buffer out;	/* whole packets, yet to be sent */
	int64_t lead;		/* of gatord's clock over ours */
	bool broken;
};

/* Waits for gatord to take it all, but not for long after a signal. */
void gatord_link_flush(struct gatord_link *gatord);

/* The same if much has gathered, which bounds the memory. */
void gatord_link_flush_if_full(struct gatord_link *gatord);

#endif /* CLI_ARMNN_STREAMLINE_GATORD_LINK_H */
