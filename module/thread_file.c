// SPDX-License-Identifier: GPL-2.0
/* The file of a thread's ring: whom it stands for, what it is charged, and its mapping. */
#include <linux/anon_inodes.h>
#include <linux/cred.h>
#include <linux/file.h>
#include <linux/module.h>
#include <linux/sched/signal.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "thread.h"
#include "watch.h"

#define RING_KIB (KTALLY_THREAD_RING_SIZE / SZ_1K)

static void uncharge(kuid_t uid)
{
	ktally_quota_uncharge(uid, KTALLY_QUOTA_PROVIDER_KIB, RING_KIB);
	ktally_quota_uncharge(uid, KTALLY_QUOTA_THREADS, 1);
}

static int charge(kuid_t uid, char *why)
{
	int err = ktally_quota_charge(uid, KTALLY_QUOTA_THREADS, 1, why);

	if (err)
		return err;
	err = ktally_quota_charge(uid, KTALLY_QUOTA_PROVIDER_KIB, RING_KIB, why);
	if (err)
		ktally_quota_uncharge(uid, KTALLY_QUOTA_THREADS, 1);
	return err;
}

static void free_thread(struct ktally_thread *thread)
{
	ktally_pages_free(thread->ring);
	put_pid(thread->process);
	put_pid(thread->pid);
	fput(thread->session);
	kfree(thread);
}

static void count_refusal(const struct ktally_thread *thread, int err)
{
	ktally_watch_tracer_refusal(thread->tracer, err, KTALLY_THREAD_LEFT_OUT,
				    thread->pid ?: thread->process);
}

static void destroy(struct ktally_thread *thread)
{
	mutex_lock(&ktally_lock);
	/* The process had no descriptor or no address space left for the ring. */
	if (!thread->was_mapped)
		count_refusal(thread, -ENOMEM);
	ktally_thread_leave(thread);
	uncharge(thread->tracer->provider->uid);
	mutex_unlock(&ktally_lock);
	free_thread(thread);
}

static int thread_mmap(struct file *file, struct vm_area_struct *vma)
{
	struct ktally_thread *thread = file->private_data;
	int err = ktally_pages_mmap(thread->ring, vma, true);

	if (!err)
		WRITE_ONCE(thread->was_mapped, true);
	return err;
}

static int thread_release(struct inode *inode, struct file *file)
{
	destroy(file->private_data);
	return 0;
}

static const struct file_operations thread_fops = {
	.owner		= THIS_MODULE,
	.mmap		= thread_mmap,
	.release	= thread_release,
};

static int enter(struct ktally_thread *thread, char *why)
{
	struct ktally_tracer *tracer = thread->tracer;
	int err;

	mutex_lock(&ktally_lock);
	err = thread->ring ? charge(tracer->provider->uid, why) : -ENOMEM;
	if (!err && ktally_thread_enter(thread)) {
		uncharge(tracer->provider->uid);
		err = -ENOMEM;
	}
	count_refusal(thread, err);
	mutex_unlock(&ktally_lock);
	return err;
}

static void stand_for_caller(struct ktally_thread *thread)
{
	thread->process = get_pid(thread->tracer->provider->process);
	thread->pid = get_pid(task_pid(current));
	thread->exec_id = current->self_exec_id;
	thread->last_time = ktime_get_ns();
}

static int stand_for_other(struct ktally_thread *thread, const struct ktally_scope *opener,
			   const struct ktally_new_thread *wanted, char *why)
{
	struct task_struct *leader, *task;
	int err = 0;

	rcu_read_lock();
	leader = pid_task(find_vpid(wanted->pid), PIDTYPE_TGID);
	task = pid_task(find_vpid(wanted->tid), PIDTYPE_PID);
	if (!leader) {
		err = ktally_refuse(why, ESRCH, "there is no process %d", wanted->pid);
	} else if (!opener->privileged && !uid_eq(__task_cred(leader)->euid, opener->uid)) {
		err = ktally_refuse(why, EPERM, "process %d is another user's", wanted->pid);
	} else {
		thread->process = get_task_pid(leader, PIDTYPE_TGID);
		if (task && same_thread_group(task, leader))
			thread->pid = get_task_pid(task, PIDTYPE_PID);
		thread->exec_id = leader->self_exec_id;
		/* A relay learns of a thread from its first event, which is past by then. */
		thread->last_time = thread->tracer->created;
	}
	rcu_read_unlock();
	return err;
}

/* Return a descriptor for a ring. */
int ktally_thread_create(struct ktally_tracer *tracer, struct file *session,
			 const struct ktally_scope *opener, const struct ktally_new_thread *wanted,
			 char *why)
{
	struct ktally_thread *thread = kzalloc(sizeof(*thread), GFP_KERNEL_ACCOUNT);
	int ret = 0;

	if (!thread)
		return -ENOMEM;
	thread->tracer = tracer;
	thread->session = get_file(session);
	thread->ring = ktally_pages_alloc(0, KTALLY_THREAD_RING_SIZE >> PAGE_SHIFT, 0);
	if (wanted->pid)
		ret = stand_for_other(thread, opener, wanted, why);
	else if (wanted->tid)
		ret = ktally_refuse(why, EINVAL, "a tid needs its pid");
	else
		stand_for_caller(thread);
	ktally_thread_note_names(thread);
	ret = ret ?: enter(thread, why);
	if (ret) {
		free_thread(thread);
		return ret;
	}
	ret = anon_inode_getfd("[ktally-thread]", &thread_fops, thread, O_RDWR | O_CLOEXEC);
	if (ret < 0)
		destroy(thread);
	return ret;
}
