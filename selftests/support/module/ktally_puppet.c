// SPDX-License-Identifier: GPL-2.0
/* The puppet backend as a driver. A write to its device carries out the order in its mapping. */
#include <linux/delay.h>
#include <linux/fs.h>
#include <linux/irq_work.h>
#include <linux/ktally.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/vmalloc.h>

#include "puppet.h"

static struct puppet *puppet;
static struct ktally_backend *backend;

static void puppet_nap(void)
{
	msleep(20);
}

static bool puppet_failed(const struct ktally_backend *registered)
{
	return IS_ERR(registered);
}

static void obey_in_interrupt(struct irq_work *work)
{
	struct ktally_job span;

	if (puppet->order == ORDER_END) {
		ktally_span_begin(&span, backend, 2, "writeback", NULL);
		ktally_span_end(&span);
	}
	puppet->result = puppet_obey(puppet, &backend);
}

static ssize_t puppet_write(struct file *file, const char __user *text, size_t size, loff_t *offset)
{
	static struct irq_work work;

	if (puppet->order <= ORDER_UNREGISTER || puppet->order == ORDER_SUBMIT) {
		puppet->result = puppet_obey(puppet, &backend);
	} else {
		init_irq_work(&work, obey_in_interrupt);
		irq_work_queue(&work);
		irq_work_sync(&work);
	}
	return size;
}

static int puppet_mmap(struct file *file, struct vm_area_struct *vma)
{
	return remap_vmalloc_range(vma, puppet, 0);
}

static const struct file_operations puppet_fops = {
	.owner = THIS_MODULE, .write = puppet_write, .mmap = puppet_mmap,
};

static struct miscdevice device = {
	.minor = MISC_DYNAMIC_MINOR, .name = "ktally_puppet", .fops = &puppet_fops,
};

static int __init puppet_init(void)
{
	int err;

	puppet = vmalloc_user(sizeof(*puppet));
	err = puppet ? misc_register(&device) : -ENOMEM;
	if (err)
		vfree(puppet);
	return err;
}

static void __exit puppet_exit(void)
{
	misc_deregister(&device);
	PUPPET_SET(puppet->stalled, 0);
	ktally_backend_unregister(backend);
	vfree(puppet);
}

module_init(puppet_init);
module_exit(puppet_exit);

MODULE_DESCRIPTION("A backend for ktally's selftests");
MODULE_LICENSE("GPL");
