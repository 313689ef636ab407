/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/* The device node of ktally_sim.ko, a simulated accelerator. */
#ifndef _UAPI_LINUX_KTALLY_SIM_H
#define _UAPI_LINUX_KTALLY_SIM_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define KTALLY_SIM_DEVICE	"/dev/ktally_sim"

#define KTALLY_SIM_MAX_CORES	64
#define KTALLY_SIM_MAX_QUEUED	256
#define KTALLY_SIM_MAX_RUN_NS	60000000000ULL
#define KTALLY_SIM_NAME_SIZE	64

/**
 * struct ktally_sim_job - the argument of KTALLY_SIM_IOC_SUBMIT
 * @size: of this struct, as the caller knows it
 * @flags: zero
 * @id: from ktally_job_id(), or 0
 * @run_ns: how long it occupies a core, from 1 to KTALLY_SIM_MAX_RUN_NS
 * @core_mask: a bit for each core that may run it, or 0 for any
 * @name: closed by a NUL
 */
struct ktally_sim_job {
	__u32 size;
	__u32 flags;
	__u64 id;
	__u64 run_ns;
	__u64 core_mask;
	char name[KTALLY_SIM_NAME_SIZE];
};

/* Both calls fail with ENODEV once the driver is unbound. */
#define KTALLY_SIM_IOC_MAGIC	0xBB

/* Queue a job and return at once. It fails with EAGAIN if the queue is full. */
#define KTALLY_SIM_IOC_SUBMIT	_IO(KTALLY_SIM_IOC_MAGIC, 0xf0)

/* Sleep until this descriptor's jobs have ended. Closing it drops those that still wait. */
#define KTALLY_SIM_IOC_WAIT	_IO(KTALLY_SIM_IOC_MAGIC, 0xf1)

#endif /* _UAPI_LINUX_KTALLY_SIM_H */
