/* SPDX-License-Identifier: GPL-2.0 */
/* Stands where gatord stands, and passes what Arm NN programs send into the module. */
#ifndef CLI_ARMNN_BRIDGE_SERVER_H
#define CLI_ARMNN_BRIDGE_SERVER_H

#include <stdbool.h>

struct bridge_options {
	bool timeline;
	bool any_user;
	char **command;		/* or NULL, to serve until a signal */
};

/* Returns the exit status. */
int run_bridge(const struct bridge_options *options);

#endif /* CLI_ARMNN_BRIDGE_SERVER_H */
