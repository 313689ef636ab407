/* SPDX-License-Identifier: GPL-2.0 */
/* The connection to gatord, as those who send on it see it. */
#ifndef CLI_ARMNN_STREAMLINE_GATORD_LINK_H
#define CLI_ARMNN_STREAMLINE_GATORD_LINK_H

#include "armnn/protocol/packet.h"

struct uplink {
	int socket;
	int signals;		/* a signalfd, which stays readable */
	struct buffer out;	/* whole packets, yet to be sent */
	int64_t lead;		/* of gatord's clock over ours */
	bool broken;
};

/* Waits for gatord to take it all, but not for long after a signal. */
void uplink_flush(struct uplink *uplink);

/* The same if much has gathered, which bounds the memory. */
void uplink_flush_if_full(struct uplink *uplink);

#endif /* CLI_ARMNN_STREAMLINE_GATORD_LINK_H */
