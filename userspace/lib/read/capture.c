// SPDX-License-Identifier: MIT
/* Controlling a capture. */
#include <stdlib.h>

#include <ktally/capture.h>
#include <lib/core/core.h>

#define DEFAULT_RING_SIZE (4 << 20)

int ktally_capture_open_sized(int fd, const struct ktally_capture_options *options, size_t size)
{
	struct ktally_capture_options copy;
	struct ktally_create request = { 0 };

	if (ktally_copy_struct(&copy, sizeof(copy), options, size))
		return -1;
	request.req.flags = copy.flags;
	request.ring_size = copy.ring_size ?: DEFAULT_RING_SIZE;
	request.watermark = copy.watermark;
	request.pid = copy.pid;
	return ktally_request(fd, KTALLY_IOC_CAPTURE, &request.req, sizeof(request));
}

int (ktally_capture_open)(int fd, const struct ktally_capture_options *options)
{
	return ktally_capture_open_sized(fd, options,
					 KTALLY_SIZE_UP_TO(struct ktally_capture_options, pid));
}

int ktally_capture_select_sized(int capture, struct ktally_selection *selection, size_t size)
{
	struct ktally_select request = { 0 };
	struct ktally_selection copy;
	char *packed;
	int ret;

	if (ktally_copy_struct(&copy, sizeof(copy), selection, size))
		return -1;
	packed = ktally_pack_patterns(copy.patterns, copy.nr_patterns, &request.patterns_size);
	if (!packed)
		return -1;
	request.req.flags = copy.flags;
	request.period_ns = copy.period_ns;
	request.patterns = (uintptr_t)packed;
	request.ids = (uintptr_t)copy.ids;
	request.count = copy.nr_ids;
	ret = ktally_request(capture, KTALLY_IOC_SELECT, &request.req, sizeof(request));
	free(packed);
	selection->period_ns = request.period_ns;
	selection->nr_ids = request.count;
	selection->refusal = request.refusal;
	return ret;
}

int (ktally_capture_select)(int capture, struct ktally_selection *selection)
{
	return ktally_capture_select_sized(capture, selection,
					   KTALLY_SIZE_UP_TO(struct ktally_selection, refusal));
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
