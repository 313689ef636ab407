// SPDX-License-Identifier: MIT
/* Controlling a capture. */
#include <stdlib.h>

#include <ktally/capture.h>
#include <lib/core/core.h>

#define DEFAULT_RING_SIZE (4 << 20)

int ktally_capture_open_sized(int fd, const struct ktally_capture_options *given, size_t size)
{
	struct ktally_capture_options options;
	struct ktally_create request = { 0 };

	if (ktally_copy_struct(&options, sizeof(options), given, size))
		return -1;
	request.req.flags = options.flags;
	request.ring_size = options.ring_size ?: DEFAULT_RING_SIZE;
	request.watermark = options.watermark;
	request.pid = options.pid;
	return ktally_request(fd, KTALLY_IOC_CAPTURE, &request.req, sizeof(request));
}

int (ktally_capture_open)(int fd, const struct ktally_capture_options *options)
{
	return ktally_capture_open_sized(fd, options,
					 KTALLY_SIZE_UP_TO(struct ktally_capture_options, pid));
}

int ktally_capture_select_sized(int capture, struct ktally_selection *given, size_t size)
{
	struct ktally_select request = { 0 };
	struct ktally_selection wanted;
	char *packed;
	int ret;

	if (ktally_copy_struct(&wanted, sizeof(wanted), given, size))
		return -1;
	packed = ktally_pack_patterns(wanted.patterns, wanted.nr_patterns, &request.patterns_size);
	if (!packed)
		return -1;
	request.req.flags = wanted.flags;
	request.period_ns = wanted.period_ns;
	request.patterns = (uintptr_t)packed;
	request.ids = (uintptr_t)wanted.ids;
	request.count = wanted.nr_ids;
	ret = ktally_request(capture, KTALLY_IOC_SELECT, &request.req, sizeof(request));
	free(packed);
	given->period_ns = request.period_ns;
	given->nr_ids = request.count;
	given->refusal = request.refusal;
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
