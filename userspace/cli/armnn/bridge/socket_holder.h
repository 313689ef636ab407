/* SPDX-License-Identifier: GPL-2.0 */
/* A process that reads clients promptly, and holds their sockets until they leave. */
#ifndef CLI_ARMNN_BRIDGE_SOCKET_HOLDER_H
#define CLI_ARMNN_BRIDGE_SOCKET_HOLDER_H

#include <stdbool.h>

/* Creates it, and returns the link to it. It ends after the link and the last client have. */
int socket_holder_start(void);

/* Hands @socket over. Returns a pipe with what the client sends, or -1 with errno set. */
int socket_holder_forward(int link, int socket);

/* Hands over a client that is not served. */
void socket_holder_hold(int link, int socket);

#endif /* CLI_ARMNN_BRIDGE_SOCKET_HOLDER_H */
