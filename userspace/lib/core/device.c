// SPDX-License-Identifier: MIT
/* Opening the device, and the requests that concern the whole module. */
#include <fcntl.h>

#include "core.h"

int ktally_open(void)
{
	int fd = open(KTALLY_DEVICE, O_RDWR | O_CLOEXEC);

	if (fd >= 0)
		return fd;
	if (errno == ENOENT || errno == ENODEV || errno == ENXIO)
		return ktally_fail(errno, "cannot open %s: %s", KTALLY_DEVICE,
				   "the module is not loaded; modprobe ktally, or insmod ktally.ko");
	if (errno == EACCES || errno == EPERM)
		return ktally_fail(errno, "no permission to open %s; %s", KTALLY_DEVICE,
				   "run as root, or install the udev rule and join the group ktally");
	return ktally_fail_errno("open " KTALLY_DEVICE);
}

int ktally_get_info(int fd, struct ktally_info *info)
{
	*info = (struct ktally_info){ 0 };
	if (ktally_request(fd, KTALLY_IOC_INFO, &info->req, sizeof(*info)))
		return -1;
	if (info->abi_version != KTALLY_ABI_VERSION)
		return ktally_fail(EPROTO, "the module has ABI version %u, and the library %u",
				   info->abi_version, KTALLY_ABI_VERSION);
	return 0;
}

int ktally_enable(int fd)
{
	return ktally_request_bare(fd, KTALLY_IOC_ENABLE);
}

int ktally_disable(int fd)
{
	return ktally_request_bare(fd, KTALLY_IOC_DISABLE);
}

int ktally_reset(int fd)
{
	return ktally_request_bare(fd, KTALLY_IOC_RESET);
}
