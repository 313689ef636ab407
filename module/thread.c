// SPDX-License-Identifier: GPL-2.0
/* Draining the threads' rings: copy, then check, then stamp. */
#include <linux/sched/signal.h>

#include "thread.h"
#include "watch.h"

#define EVENTS_PER_RECORD ((KTALLY_MAX_RECORD_SIZE - sizeof(struct ktally_record_events)) / \
			   sizeof(struct ktally_event))

static_assert(KTALLY_THREAD_EVENTS <= U16_MAX);
/* Of the events that have a time, the odd types are those that count as spans. */
static_assert(KTALLY_EVENT_BEGIN == 1 && KTALLY_EVENT_INSTANT == 3 && KTALLY_EVENT_TIMELINE == 4);

static DEFINE_XARRAY_ALLOC1(threads);	/* by id, so oldest first */
static u32 nr_threads;

/* A run of events that has left the process's reach. */
struct run {
	u32 count;
	u32 spans;	/* and instants */
	u64 tag;	/* before the first */
	u16 tag_flags;
	struct ktally_event events[EVENTS_PER_RECORD];
};

static bool has_time(const struct ktally_event *event)
{
	return event->type <= KTALLY_EVENT_TIMELINE;
}

/* Check and convert the times. What the loop needs is in locals, which its stores cannot alias. */
static __always_inline void stamp_run(struct ktally_thread *thread, struct run *run, bool cycles)
{
	struct ktally_event *event, *end = run->events + run->count;
	struct ktally_interval interval = {};
	s64 offset = thread->tracer->time_offset;
	u64 last = thread->last_time, now = thread->drained_at;
	u32 spans = 0;

	run->tag = thread->tag;
	run->tag_flags = thread->tag_flags;
	for (event = run->events; event < end; event++) {
		if (likely(has_time(event))) {
			u64 time = cycles ? ktally_clock_convert(&interval, event->value) :
					    event->value - offset;

			spans += event->type & 1;
			last = max(last, min(time, now));
			event->value = last;
		} else if (event->type == KTALLY_EVENT_TAG) {
			thread->tag = event->value;
			thread->tag_flags = event->name == KTALLY_TAG_IS_ZERO ?
					    KTALLY_EVENTS_TAG_ZERO : 0;
		} else if (event->type == KTALLY_EVENT_SPAN_AT) {
			spans++;
			event->value -= offset;
		}
	}
	thread->last_time = last;
	run->spans = spans;
}

static void take_run(struct ktally_thread *thread, struct run *run, u32 count)
{
	const struct ktally_event *events = thread->ring->addr + PAGE_SIZE;
	u32 first = thread->tail % KTALLY_THREAD_EVENTS;

	run->count = min3(count, (u32)EVENTS_PER_RECORD, KTALLY_THREAD_EVENTS - first);
	memcpy(run->events, events + first, run->count * sizeof(*events));
	/* From here on, only the copy is read. */
	barrier();
	/* Each kind of stamp gets a loop of its own, which is a tenth faster. */
	if (thread->tracer->cycles)
		stamp_run(thread, run, true);
	else
		stamp_run(thread, run, false);
}

static void put_run(struct ktally_capture *capture, const struct ktally_thread *thread,
		    const struct run *run, u16 flags, bool named)
{
	struct ktally_stream *stream = &capture->stream;
	struct ktally_record_events *record = NULL;
	u32 size = struct_size(record, events, run->count);
	u64 now = thread->drained_at;

	raw_spin_lock_irq(&stream->lock);
	if (named && !ktally_stream_is_crowded(stream))
		record = ktally_stream_reserve(stream, size, now);
	if (!record) {
		stream->loss.lost_spans += run->spans;
		goto out;
	}
	*record = (struct ktally_record_events){
		.head = { size, KTALLY_RECORD_EVENTS, flags | run->tag_flags, now },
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
		if (has_time(&record->events[i]) || record->events[i].type == KTALLY_EVENT_SPAN_AT)
			record->events[i].value += stream->time_offset;
	ktally_ring_note_spans(&stream->ring, run->spans);
	ktally_stream_commit(stream, &record->head);
	if (run->count)
		ktally_tracer_state_in(thread->tracer, capture)->events_end = stream->ring.head;
out:
	raw_spin_unlock_irq(&stream->lock);
}

void ktally_thread_note_names(struct ktally_thread *thread)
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

static void pass_on_loss(struct ktally_thread *thread, u32 lost)
{
	struct ktally_capture *capture;

	ktally_for_each_running(capture)
		if (ktally_capture_traces(capture, thread->tracer))
			ktally_stream_lose(&capture->stream, &capture->stream.loss.lost_spans,
					   &capture->stream.causes.spans_outran_drain,
					   lost - thread->lost);
	thread->lost = lost;
}

/* Return how many events are waiting. */
static u32 look(struct ktally_thread *thread)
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

static u16 *too_early_for(struct ktally_thread *thread, const struct ktally_capture *capture)
{
	return &thread->too_early[capture->selection.scope.watcher];
}

/* Pass on at most @count events, which name only the objects before @objects. */
static void pass_on_run(struct ktally_thread *thread, u32 count, u32 objects, u16 flags)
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
static bool drain(struct ktally_thread *thread, struct ktally_pace *pace)
{
	u32 id = thread->id, waiting = look(thread), objects = thread->tracer->next_object;
	u64 goal = thread->position + waiting, since;

	if (!waiting)
		return ktally_pace(pace);
	since = ktime_get_ns();
	ktally_thread_note_names(thread);
	thread->drained_at = ktally_clock_read();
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
	struct ktally_thread *thread;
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
	struct ktally_thread *thread;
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
	struct ktally_thread *thread;
	unsigned long id;

	xa_for_each(&threads, id, thread) {
		u32 waiting = ktally_capture_traces(capture, thread->tracer) ? look(thread) : 0;

		*too_early_for(thread, capture) = waiting;
		cond_resched();
	}
}

int ktally_thread_enter(struct ktally_thread *thread)
{
	struct ktally_thread_head *shared = thread->ring->addr;
	static u32 next_id;

	lockdep_assert_held(&ktally_lock);
	if (xa_alloc_cyclic(&threads, &thread->id, thread, xa_limit_32b, &next_id, GFP_KERNEL) < 0)
		return -ENOMEM;
	shared->thread = thread->id;
	/* Its first stamps need a reading of the clocks shortly before them. */
	ktally_clock_read();
	nr_threads++;
	return 0;
}

void ktally_thread_leave(struct ktally_thread *thread)
{
	struct ktally_pace pace;

	ktally_pace_begin(&pace, KTALLY_CALLER);
	drain(thread, &pace);
	thread->drained_at = ktally_clock_read();
	ktally_thread_note_names(thread);
	pass_on_run(thread, 0, 0, KTALLY_EVENTS_LAST);
	xa_erase(&threads, thread->id);
	nr_threads--;
}

void ktally_threads_exit(void)
{
	xa_destroy(&threads);
}
