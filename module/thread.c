// SPDX-License-Identifier: GPL-2.0
/* A thread's ring of events, and draining it: copy, then check, then stamp. */
#include <linux/anon_inodes.h>
#include <linux/cred.h>
#include <linux/file.h>
#include <linux/module.h>
#include <linux/sched/signal.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "clock.h"
#include "tracer.h"
#include "watch.h"

#define EVENTS_PER_RECORD ((KTALLY_MAX_RECORD_SIZE - sizeof(struct ktally_record_events)) / \
			   sizeof(struct ktally_event))
#define RING_KIB (KTALLY_THREAD_RING_SIZE / SZ_1K)

/* Lives as long as its file, which the mapping holds: a crash loses nothing that was written. */
struct thread {
	struct ktally_tracer *tracer;
	struct file *session;		/* holds the tracer */
	struct ktally_pages *ring;	/* the process can write all of it at any time */
	struct pid *process;
	struct pid *pid;		/* NULL for a relayed thread that was not found */
	u64 exec_id;

	/* Under ktally_lock. */
	u32 id;
	u32 tail;
	u32 lost;
	u64 position;
	u64 tag;
	u64 last_time;
	struct ktally_clock clock;	/* later than every event that is being drained */
	u16 too_early[KTALLY_MAX_CAPTURES];	/* waiting events from before each start */
	char process_comm[KTALLY_COMM_SIZE];
	char thread_comm[KTALLY_COMM_SIZE];
};

static_assert(KTALLY_THREAD_EVENTS <= U16_MAX);

static DEFINE_XARRAY_ALLOC1(threads);	/* by id, so oldest first */
static u32 nr_threads;

/* A run of events that has left the process's reach. */
struct run {
	u32 count;
	u32 spans;	/* and instants */
	u64 tag;	/* before the first */
	struct ktally_event events[EVENTS_PER_RECORD];
};

static bool has_time(const struct ktally_event *event)
{
	return event->type <= KTALLY_EVENT_TIMELINE;
}

/* Check and convert the times. What the loop needs is in locals, which its stores cannot alias. */
static void stamp_run(struct thread *thread, struct run *run)
{
	struct ktally_event *event, *end = run->events + run->count;
	const struct ktally_clock now = thread->clock;
	s64 offset = thread->tracer->time_offset;
	bool cycles = thread->tracer->cycles;
	u64 last = thread->last_time;
	u32 spans = 0;

	run->tag = thread->tag;
	for (event = run->events; event < end; event++) {
		if (has_time(event)) {
			u64 time = cycles ? ktally_clock_convert(&now, event->value) :
					    event->value - offset;

			spans += event->type == KTALLY_EVENT_BEGIN ||
				 event->type == KTALLY_EVENT_INSTANT;
			last = max(last, min(time, now.ns));
			event->value = last;
		} else if (event->type == KTALLY_EVENT_TAG) {
			thread->tag = event->value;
		}
	}
	thread->last_time = last;
	run->spans = spans;
}

static void take_run(struct thread *thread, struct run *run, u32 count)
{
	const struct ktally_event *events = thread->ring->addr + PAGE_SIZE;
	u32 first = thread->tail % KTALLY_THREAD_EVENTS;

	run->count = min3(count, (u32)EVENTS_PER_RECORD, KTALLY_THREAD_EVENTS - first);
	memcpy(run->events, events + first, run->count * sizeof(*events));
	/* From here on, only the copy is read. */
	barrier();
	stamp_run(thread, run);
}

static void put_run(struct ktally_capture *capture, const struct thread *thread,
		    const struct run *run, u16 flags, bool named)
{
	struct ktally_stream *stream = &capture->stream;
	struct ktally_record_events *record = NULL;
	u32 size = struct_size(record, events, run->count);
	u64 now = thread->clock.ns;

	raw_spin_lock_irq(&stream->lock);
	if (named && !ktally_stream_is_crowded(stream))
		record = ktally_stream_reserve(stream, size, now);
	if (!record) {
		stream->loss.lost_spans += run->spans;
		goto out;
	}
	*record = (struct ktally_record_events){
		.head = { size, KTALLY_RECORD_EVENTS, flags, now },
		.process = thread->tracer->provider->id,
		.thread = thread->id,
		.pid = pid_nr_ns(thread->process, capture->pid_ns),
		.tid = pid_nr_ns(thread->pid, capture->pid_ns),
		.position = thread->position,
		.tag = run->tag,
	};
	memcpy(record->process_comm, thread->process_comm, sizeof(record->process_comm));
	memcpy(record->thread_comm, thread->thread_comm, sizeof(record->thread_comm));
	memcpy(record->events, run->events, run->count * sizeof(*run->events));
	for (u32 i = 0; stream->time_offset && i < run->count; i++)
		if (has_time(&record->events[i]))
			record->events[i].value += stream->time_offset;
	ktally_stream_commit(stream, &record->head);
out:
	raw_spin_unlock_irq(&stream->lock);
}

static void note_names(struct thread *thread)
{
	struct task_struct *task;

	rcu_read_lock();
	task = pid_task(thread->pid ?: thread->process, PIDTYPE_PID);
	/* After an exec, the name is another program's. */
	if (task && task->self_exec_id == thread->exec_id) {
		strscpy_pad(thread->thread_comm, task->comm, KTALLY_COMM_SIZE);
		strscpy_pad(thread->process_comm, task->group_leader->comm, KTALLY_COMM_SIZE);
	}
	rcu_read_unlock();
}

static void pass_on_loss(struct thread *thread, u32 lost)
{
	struct ktally_capture *capture;

	ktally_for_each_running(capture)
		if (ktally_capture_traces(capture, thread->tracer))
			ktally_stream_lose(&capture->stream, &capture->stream.loss.lost_spans,
					   lost - thread->lost);
	thread->lost = lost;
}

/* Return how many events are waiting. */
static u32 look(struct thread *thread)
{
	struct ktally_thread_head *shared = thread->ring->addr;
	/* Pairs with the thread's release: the events below its head are whole. */
	u32 head = smp_load_acquire(&shared->head), lost = READ_ONCE(shared->lost);

	lockdep_assert_held(&ktally_lock);
	if (lost != thread->lost)
		pass_on_loss(thread, lost);
	/* A false head: start again from there, and let the gap show. */
	if (head - thread->tail > KTALLY_THREAD_EVENTS) {
		WRITE_ONCE(shared->tail, head);
		thread->tail = head;
		thread->position++;
		memset(thread->too_early, 0, sizeof(thread->too_early));
	}
	return head - thread->tail;
}

static u16 *too_early_for(struct thread *thread, const struct ktally_capture *capture)
{
	return &thread->too_early[capture->selection.scope.watcher];
}

/* Pass on at most @count events, which name only the objects before @objects. */
static void pass_on_run(struct thread *thread, u32 count, u32 objects, u16 flags)
{
	struct ktally_thread_head *shared = thread->ring->addr;
	struct ktally_tracer *tracer = thread->tracer;
	struct ktally_capture *capture;
	static struct run run;

	/* No run straddles a capture's start. */
	ktally_for_each_running(capture)
		if (*too_early_for(thread, capture))
			count = min_t(u32, count, *too_early_for(thread, capture));
	take_run(thread, &run, count);
	thread->tail += run.count;
	/* Pairs with the thread's acquire: we are done with the events below the tail. */
	smp_store_release(&shared->tail, thread->tail);
	ktally_for_each_running(capture) {
		if (*too_early_for(thread, capture))
			*too_early_for(thread, capture) -= run.count;
		else if (ktally_capture_traces(capture, tracer))
			put_run(capture, thread, &run, flags,
				ktally_objects_are_known(tracer, capture, objects));
	}
	thread->position += run.count;
}

/* Drain what is there by now. Others may lend a hand meanwhile. Return as ktally_pace() does. */
static bool drain(struct thread *thread, struct ktally_pace *pace)
{
	u32 id = thread->id, waiting = look(thread), objects = thread->tracer->next_object;
	u64 goal = thread->position + waiting, since;

	if (!waiting)
		return ktally_pace(pace);
	since = ktime_get_ns();
	note_names(thread);
	thread->clock = ktally_clock_now();
	do {
		if (!ktally_objects_send_some(thread->tracer, objects, since))
			pass_on_run(thread, goal - thread->position, objects, 0);
		if (!ktally_pace(pace))
			return false;
	} while (xa_load(&threads, id) && thread->position < goal);
	return true;
}

void ktally_threads_drain(ktally_tracer_filter filter, const void *context,
			  struct ktally_pace *pace)
{
	struct thread *thread;
	u32 left = nr_threads;
	unsigned long id;

	xa_for_each(&threads, id, thread) {
		if (!left--)
			break;
		if (filter(thread->tracer, context))
			drain(thread, pace);
	}
}

/* The worker is behind, so the calling thread does its own draining rather than lose spans. */
bool ktally_threads_try_drain_own(struct ktally_tracer *tracer)
{
	struct ktally_pace pace;
	struct thread *thread;
	unsigned long id;

	if (!mutex_trylock(&ktally_lock))
		return false;
	ktally_pace_begin(&pace, KTALLY_HURRIED_CALLER);
	xa_for_each(&threads, id, thread)
		if (thread->tracer == tracer && thread->pid == task_pid(current) &&
		    !drain(thread, &pace))
			return false;
	mutex_unlock(&ktally_lock);
	return true;
}

/* What is in the rings by now, and what they have lost, belongs to earlier captures. */
void ktally_threads_before_start(const struct ktally_capture *capture)
{
	struct thread *thread;
	unsigned long id;

	xa_for_each(&threads, id, thread) {
		u32 waiting = ktally_capture_traces(capture, thread->tracer) ? look(thread) : 0;

		*too_early_for(thread, capture) = waiting;
		cond_resched();
	}
}

void ktally_threads_exit(void)
{
	xa_destroy(&threads);
}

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

static void free_thread(struct thread *thread)
{
	ktally_pages_free(thread->ring);
	put_pid(thread->process);
	put_pid(thread->pid);
	fput(thread->session);
	kfree(thread);
}

static void destroy(struct thread *thread)
{
	struct ktally_pace pace;

	mutex_lock(&ktally_lock);
	ktally_pace_begin(&pace, KTALLY_CALLER);
	drain(thread, &pace);
	thread->clock = ktally_clock_now();
	note_names(thread);
	pass_on_run(thread, 0, 0, KTALLY_EVENTS_LAST);
	xa_erase(&threads, thread->id);
	nr_threads--;
	uncharge(thread->tracer->provider->uid);
	mutex_unlock(&ktally_lock);
	free_thread(thread);
}

static int thread_mmap(struct file *file, struct vm_area_struct *vma)
{
	struct thread *thread = file->private_data;

	return ktally_pages_mmap(thread->ring, vma, true);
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

static int enter(struct thread *thread, char *why)
{
	struct ktally_tracer *tracer = thread->tracer;
	static u32 next_id;
	int err;

	mutex_lock(&ktally_lock);
	err = thread->ring ? charge(tracer->provider->uid, why) : -ENOMEM;
	if (!err && xa_alloc_cyclic(&threads, &thread->id, thread, xa_limit_32b, &next_id,
				    GFP_KERNEL) < 0) {
		uncharge(tracer->provider->uid);
		err = -ENOMEM;
	}
	nr_threads += !err;
	ktally_watch_refusal(tracer->provider->uid, err);
	mutex_unlock(&ktally_lock);
	return err;
}

static void stand_for_caller(struct thread *thread)
{
	thread->process = get_pid(thread->tracer->provider->process);
	thread->pid = get_pid(task_pid(current));
	thread->exec_id = current->self_exec_id;
	thread->last_time = ktime_get_ns();
}

static int stand_for_other(struct thread *thread, const struct ktally_scope *opener,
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
	struct thread *thread = kzalloc(sizeof(*thread), GFP_KERNEL_ACCOUNT);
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
	note_names(thread);
	ret = ret ?: enter(thread, why);
	if (ret) {
		free_thread(thread);
		return ret;
	}
	ret = anon_inode_getfd("[ktally-thread]", &thread_fops, thread, O_RDWR | O_CLOEXEC);
	if (ret < 0) {
		destroy(thread);
		mutex_lock(&ktally_lock);
		ktally_watch_refusal(tracer->provider->uid, -EDQUOT);
		mutex_unlock(&ktally_lock);
	}
	return ret;
}
