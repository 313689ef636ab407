/* SPDX-License-Identifier: GPL-2.0 */
/* The socket on which Arm NN looks for gatord. Its descriptors never block. */
#ifndef CLI_ARMNN_PROTOCOL_SOCKET_H
#define CLI_ARMNN_PROTOCOL_SOCKET_H

#include <sys/socket.h>

/* Ends the program, naming the owner, if the socket is taken. */
int gator_listen(void);

/* Returns -1 with errno set if nothing answers. */
int gator_connect(void);

struct ucred peer_of(int socket);

/* Such as "gatord (pid 12)", for the caller to free. */
char *peer_name(const struct ucred *peer);

#endif /* CLI_ARMNN_PROTOCOL_SOCKET_H */
