/* SPDX-License-Identifier: GPL-2.0 */
/* Every difference between supported kernels. Kbuild includes this in each file. */
#ifndef KTALLY_COMPAT_H
#define KTALLY_COMPAT_H

#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/hrtimer.h>
#include <linux/mm.h>
#include <linux/version.h>

#define KTALLY_KERNEL_BEFORE(major, minor) (KERNEL_VERSION(major, minor, 0) > LINUX_VERSION_CODE)

#if KTALLY_KERNEL_BEFORE(6, 13)
#define hrtimer_setup ktally_hrtimer_setup
static inline void hrtimer_setup(struct hrtimer *timer,
				 enum hrtimer_restart (*function)(struct hrtimer *timer),
				 clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = function;
}
#endif

#if KTALLY_KERNEL_BEFORE(6, 3)
#define vm_flags_mod ktally_vm_flags_mod
static inline void vm_flags_mod(struct vm_area_struct *vma, vm_flags_t set, vm_flags_t clear)
{
	vma->vm_flags = (vma->vm_flags | set) & ~clear;
}
#endif

#endif
