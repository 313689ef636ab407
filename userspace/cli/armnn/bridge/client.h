/* SPDX-License-Identifier: GPL-2.0 */
/* One program that the bridge serves, as a provider of its own in the module. */
#ifndef CLI_ARMNN_BRIDGE_CLIENT_H
#define CLI_ARMNN_BRIDGE_CLIENT_H

#include <stdbool.h>

struct client;

/* Commands go to @socket, and the stream comes from @pipe. It takes both over. */
struct client *client_new(int socket, int pipe, bool timeline);

/* Call it when the pipe is readable. Returns false once there is nothing more to convert. */
bool client_read(struct client *client);

/* Tells a program that is still there to stop sending. */
void client_free(struct client *client);

#endif /* CLI_ARMNN_BRIDGE_CLIENT_H */
