// SPDX-License-Identifier: GPL-2.0
/* The mock backend as a driver. A write to its device carries out the order in its mapping. */
#include <linux/delay.h>
#include <linux/fs.h>
#include <linux/irq_work.h>
#include <linux/ktally.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/vmalloc.h>

#include "mock_backend.h"

static struct mock *mock;
static struct ktally_backend *backend;

static void mock_nap(void)
{
	msleep(20);
}

static bool mock_failed(const struct ktally_backend *registered)
{
	return IS_ERR(registered);
}

static void obey_in_interrupt(struct irq_work *work)
{
	struct ktally_job span;

	if (mock->order == ORDER_END) {
		ktally_span_begin(&span, backend, 2, "writeback", NULL);
		ktally_span_end(&span);
	}
	mock->result = mock_obey(mock, &backend);
}

static ssize_t mock_write(struct file *file, const char __user *text, size_t size, loff_t *offset)
{
	static struct irq_work work;

	if (mock->order <= ORDER_UNREGISTER || mock->order == ORDER_SUBMIT) {
		mock->result = mock_obey(mock, &backend);
	} else {
		init_irq_work(&work, obey_in_interrupt);
		irq_work_queue(&work);
		irq_work_sync(&work);
	}
	return size;
}

static int mock_mmap(struct file *file, struct vm_area_struct *vma)
{
	return remap_vmalloc_range(vma, mock, 0);
}

static const struct file_operations mock_fops = {
	.owner = THIS_MODULE, .write = mock_write, .mmap = mock_mmap,
};

static struct miscdevice device = {
	.minor = MISC_DYNAMIC_MINOR, .name = "ktally_mock", .fops = &mock_fops,
};

static int __init mock_init(void)
{
	int err;

	mock = vmalloc_user(sizeof(*mock));
	err = mock ? misc_register(&device) : -ENOMEM;
	if (err)
		vfree(mock);
	return err;
}

static void __exit mock_exit(void)
{
	misc_deregister(&device);
	MOCK_SET(mock->stalled, 0);
	ktally_backend_unregister(backend);
	vfree(mock);
}

module_init(mock_init);
module_exit(mock_exit);

MODULE_DESCRIPTION("A backend for ktally's selftests");
MODULE_LICENSE("GPL");
