// SPDX-License-Identifier: GPL-2.0
/* The trust rules for readers. */
#include <linux/capability.h>
#include <linux/cred.h>
#include <linux/time_namespace.h>
#include <linux/user_namespace.h>

#include "base.h"

const struct ktally_scope ktally_everyone = { .privileged = true };

void ktally_scope_init(struct ktally_scope *scope)
{
	struct timespec64 offset = {};

	timens_add_monotonic(&offset);
	/* As perfmon_capable(), but every program that counts gets here: no audit record. */
	*scope = (struct ktally_scope){
		.uid = current_euid(),
		.privileged = ns_capable_noaudit(&init_user_ns, CAP_PERFMON) ||
			      ns_capable_noaudit(&init_user_ns, CAP_SYS_ADMIN),
		.time_offset = timespec64_to_ns(&offset),
	};
}

/* The caller releases the root with put_pid(). */
int ktally_scope_set_root(struct ktally_scope *scope, pid_t pid, char *why)
{
	struct task_struct *task;

	rcu_read_lock();
	task = pid_task(find_vpid(pid), PIDTYPE_PID);
	scope->root = task ? get_task_pid(task, PIDTYPE_TGID) : NULL;
	rcu_read_unlock();
	return scope->root ? 0 : ktally_refuse(why, ESRCH, "there is no process %d", pid);
}

static bool descends_from(struct pid *process, const struct pid *root)
{
	struct task_struct *task;
	bool found = false;

	rcu_read_lock();
	for (task = pid_task(process, PIDTYPE_TGID); task && task->pid && !found;
	     task = rcu_dereference(task->real_parent))
		found = task_tgid(task) == root;
	rcu_read_unlock();
	return found;
}

/* Whether counts made by @process, or by no living process if it is NULL, are in scope. */
bool ktally_scope_has_process(const struct ktally_scope *scope, kuid_t uid, struct pid *process)
{
	return ktally_scope_has_user(scope, uid) &&
	       (ktally_is_driver(uid) || !scope->root || descends_from(process, scope->root));
}
