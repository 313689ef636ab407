/* SPDX-License-Identifier: GPL-2.0 */
/* One connection to gatord, from the metadata to the last sample. */
#ifndef CLI_ARMNN_STREAMLINE_SESSION_H
#define CLI_ARMNN_STREAMLINE_SESSION_H

/* Returns when gatord has gone, or when @signals is readable. */
void run_session(int socket, int device, int signals);

#endif /* CLI_ARMNN_STREAMLINE_SESSION_H */
