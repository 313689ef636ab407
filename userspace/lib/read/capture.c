// SPDX-License-Identifier: MIT
/* Controlling a capture. */
#include <stdlib.h>

#include <ktally/capture.h>

#include <lib/core/request.h>

#define DEFAULT_RING_SIZE (4 << 20)

int ktally_capture_open(int fd, const struct ktally_capture_options *options)
{
	struct ktally_create request = { 0 };

	if (options) {
		request.req.flags = options->flags;
		request.ring_size = options->ring_size;
		request.watermark = options->watermark;
		request.pid = options->pid;
	}
	if (!request.ring_size)
		request.ring_size = DEFAULT_RING_SIZE;
	return ktally_request(fd, KTALLY_IOC_CAPTURE, &request.req, sizeof(request));
}

int ktally_capture_select(int capture, struct ktally_selection *selection)
{
	struct ktally_select request = {
		.req.flags = selection->flags,
		.period_ns = selection->period_ns,
		.ids = (uintptr_t)selection->ids,
		.count = selection->nr_ids,
	};
	char *packed = ktally_pack_patterns(selection->patterns, selection->nr_patterns,
					    &request.patterns_size);
	int ret;

	if (!packed)
		return -1;
	request.patterns = (uintptr_t)packed;
	ret = ktally_request(capture, KTALLY_IOC_SELECT, &request.req, sizeof(request));
	free(packed);
	selection->period_ns = request.period_ns;
	selection->nr_ids = request.count;
	selection->refusal = request.refusal;
	return ret;
}

int ktally_capture_start(int capture)
{
	return ktally_request_bare(capture, KTALLY_IOC_START);
}

int ktally_capture_stop(int capture)
{
	return ktally_request_bare(capture, KTALLY_IOC_STOP);
}

int ktally_capture_status(int capture, struct ktally_status *status)
{
	*status = (struct ktally_status){ 0 };
	return ktally_request(capture, KTALLY_IOC_STATUS, &status->req, sizeof(*status));
}
