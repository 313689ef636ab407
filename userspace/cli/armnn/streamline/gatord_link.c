// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <poll.h>
#include <sys/socket.h>

#include "armnn/streamline/gatord_link.h"
#include "util/allocate.h"

#define FULL			(64 << 10)
#define HURRIED_PATIENCE_MS	1000

static bool await_room(const struct uplink *uplink)
{
	struct pollfd watched[] = {
		{ uplink->socket, POLLOUT, 0 }, { uplink->signals, POLLIN, 0 }
	};

	poll(watched, ARRAY_SIZE(watched), -1);
	return !watched[1].revents || poll(watched, 1, HURRIED_PATIENCE_MS);
}

void uplink_flush(struct uplink *uplink)
{
	struct buffer *out = &uplink->out;
	size_t done = 0;

	while (done < out->size && !uplink->broken) {
		ssize_t sent = send(uplink->socket, out->data + done, out->size - done,
				    MSG_NOSIGNAL);

		if (sent >= 0)
			done += sent;
		else
			uplink->broken = errno != EAGAIN || !await_room(uplink);
	}
	out->size = 0;
}

void uplink_flush_if_full(struct uplink *uplink)
{
	if (uplink->out.size >= FULL)
		uplink_flush(uplink);
}
