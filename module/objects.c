// SPDX-License-Identifier: GPL-2.0
/* A process's names and lasting timeline. The module keeps them for captures that start later. */
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "tracer.h"
#include "watch.h"

/* What one step sends to each capture. */
#define BATCH 16

struct object {
	u64 owner;
	struct ktally_record_object record;
};

/* With its place in the array. */
static size_t cost_of(const struct object *object)
{
	return offsetof(struct object, record) + object->record.head.size + 2 * sizeof(void *);
}

static struct object *object_from_user(const void __user *record, char *why)
{
	struct ktally_record head;
	struct object *object;

	if (copy_from_user(&head, record, sizeof(head)))
		return ERR_PTR(-EFAULT);
	if (head.type != KTALLY_RECORD_OBJECT || head.flags || head.size % KTALLY_RECORD_ALIGN ||
	    head.size < sizeof(object->record) || head.size > KTALLY_MAX_OBJECT_SIZE)
		return ERR_PTR(ktally_refuse(why, EINVAL, "that is no object of up to %u bytes",
					     KTALLY_MAX_OBJECT_SIZE));
	object = kmalloc(offsetof(struct object, record) + head.size, GFP_KERNEL_ACCOUNT);
	if (!object)
		return ERR_PTR(-ENOMEM);
	if (copy_from_user((char *)object + offsetof(struct object, record), record, head.size)) {
		kfree(object);
		return ERR_PTR(-EFAULT);
	}
	/* The second copy need not agree with what was checked. */
	object->record.head = head;
	return object;
}

static int add(struct ktally_tracer *tracer, struct object *object, char *why)
{
	size_t before = tracer->objects_size;
	int err;

	if (tracer->next_object == U32_MAX)
		return ktally_refuse(why, EDQUOT, "the process has declared too many objects");
	err = ktally_tracer_charge(tracer, before + cost_of(object), why);
	if (err)
		return err;
	err = xa_insert(&tracer->objects, tracer->next_object, object, GFP_KERNEL_ACCOUNT);
	if (err)
		ktally_tracer_charge(tracer, before, why);
	else
		tracer->next_object++;
	return err;
}

int ktally_objects_declare(struct ktally_tracer *tracer, const void __user *record, u64 owner,
			   char *why)
{
	struct object *object = object_from_user(record, why);
	int err;

	if (IS_ERR(object))
		return PTR_ERR(object);
	object->owner = owner;
	object->record.head.time = ktime_get_ns();
	object->record.process = tracer->provider->id;
	mutex_lock(&ktally_lock);
	err = add(tracer, object, why);
	ktally_watch_tracer_refusal(tracer, err, KTALLY_NAMES_LEFT_OUT, tracer->provider->process);
	mutex_unlock(&ktally_lock);
	if (err)
		kfree(object);
	return err;
}

static void count_missing(struct ktally_tracer *tracer, struct ktally_capture *capture)
{
	ktally_capture_count_task(capture, KTALLY_NAMES_LEFT_OUT, tracer->provider->process);
}

static bool put(struct ktally_stream *stream, const struct object *object)
{
	const struct ktally_record *head = &object->record.head;
	void *room = NULL;

	raw_spin_lock_irq(&stream->lock);
	if (!ktally_stream_is_crowded(stream))
		room = ktally_stream_reserve(stream, head->size, ktime_get_ns());
	if (room)
		ktally_stream_commit(stream, memcpy(room, (const char *)object +
						    offsetof(struct object, record), head->size));
	raw_spin_unlock_irq(&stream->lock);
	return room;
}

/* Return false if the object has to wait for room in the ring. */
static bool send(struct ktally_tracer *tracer, struct ktally_capture *capture,
		 const struct object *object)
{
	/* A live process may add events until the capture has stopped. */
	u64 needed_until = tracer->leaving ? ktally_tracer_state_in(tracer, capture)->events_end :
					     S64_MAX;

	if (!ktally_stream_is_flight(&capture->stream))
		return put(&capture->stream, object);
	if (!ktally_flight_keep_object(capture, KTALLY_KEPT_OBJECTS, &object->record, needed_until))
		count_missing(tracer, capture);
	return true;
}

/* Whether @capture can take events that name the objects before @until. */
bool ktally_objects_are_known(const struct ktally_tracer *tracer,
			      const struct ktally_capture *capture, u32 until)
{
	return ktally_stream_is_flight(&capture->stream) ||
	       ktally_tracer_state_in(tracer, capture)->unsent >= until;
}

/*
 * Whether @capture is waiting for any of the objects before @until. A flight recorder copies
 * them only when it stops or the process goes, and only if its ring has events that need them.
 */
static bool wants(struct ktally_capture *capture, const struct ktally_tracer *tracer, u32 until)
{
	const struct ktally_tracer_state *state = ktally_tracer_state_in(tracer, capture);

	if (!ktally_capture_traces(capture, tracer) || state->unsent >= until)
		return false;
	return !ktally_stream_is_flight(&capture->stream) ||
	       ((capture->stopping || tracer->leaving) &&
		state->events_end > ktally_stream_oldest(&capture->stream));
}

/* Return true if the capture can take more. */
static bool send_batch(struct ktally_tracer *tracer, struct ktally_capture *capture, u32 until)
{
	struct ktally_tracer_state *state = ktally_tracer_state_in(tracer, capture);
	struct object *object;
	unsigned long index;
	u32 left = BATCH;

	xa_for_each_range(&tracer->objects, index, object, state->unsent, until - 1) {
		if (!left--)
			return true;
		if (!send(tracer, capture, object))
			return false;
		state->unsent = index + 1;
	}
	state->unsent = until;
	return false;
}

/*
 * One step in sending the objects before @until, which the caller began @since. Return true
 * if a capture can take more. Later captures wait, or a row of them would keep it going.
 */
bool ktally_objects_send_some(struct ktally_tracer *tracer, u32 until, u64 since)
{
	struct ktally_capture *capture;
	bool more = false;

	lockdep_assert_held(&ktally_lock);
	ktally_for_each_running(capture)
		if (capture->started_at <= since && wants(capture, tracer, until))
			more |= send_batch(tracer, capture, until);
	return more;
}

/* @capture stops now. Its drain has sent all but the newest objects, if there was room. */
void ktally_objects_send_last(struct ktally_tracer *tracer, struct ktally_capture *capture)
{
	if (!wants(capture, tracer, tracer->next_object))
		return;
	if (ktally_stream_is_flight(&capture->stream))
		while (send_batch(tracer, capture, tracer->next_object))
			cond_resched();
	else if (ktally_stream_is_crowded(&capture->stream))
		count_missing(tracer, capture);
}

/* Some of the objects before @until are about to go. */
void ktally_objects_send_parting(struct ktally_tracer *tracer, u32 until, struct ktally_pace *pace)
{
	struct ktally_capture *capture;
	u64 since = ktime_get_ns();

	while (ktally_objects_send_some(tracer, until, since))
		ktally_pace(pace);
	ktally_for_each_running(capture)
		if (capture->started_at <= since && wants(capture, tracer, until))
			count_missing(tracer, capture);
}

/* Events that name it may be waiting in a thread's ring, so it is kept for one more lap. */
static void keep_in_flight_recorders(struct ktally_tracer *tracer, const struct object *object,
				     u32 index)
{
	struct ktally_capture *capture;

	ktally_for_each_running(capture) {
		struct ktally_stream *stream = &capture->stream;

		if (ktally_stream_is_flight(stream) && ktally_capture_traces(capture, tracer) &&
		    ktally_tracer_state_in(tracer, capture)->unsent <= index &&
		    !ktally_flight_keep_object(capture, KTALLY_KEPT_FORGOTTEN, &object->record,
					       ktally_stream_head(stream) + stream->ring.size))
			count_missing(tracer, capture);
	}
}

void ktally_objects_forget(struct ktally_tracer *tracer, u64 owner)
{
	u32 until = tracer->next_object, passed = 0;
	struct ktally_pace pace;
	struct object *object;
	unsigned long index;

	ktally_pace_begin(&pace, KTALLY_CALLER);
	ktally_objects_send_parting(tracer, until, &pace);
	xa_for_each(&tracer->objects, index, object) {
		if (index >= until)
			break;
		if (object->owner == owner) {
			keep_in_flight_recorders(tracer, object, index);
			ktally_tracer_charge(tracer, tracer->objects_size - cost_of(object), NULL);
			kfree(xa_erase(&tracer->objects, index));
		}
		/* Reading the clock costs more than passing an object by. */
		if (!(++passed % 64))
			ktally_pace(&pace);
	}
}

void ktally_objects_free(struct ktally_tracer *tracer)
{
	struct object *object;
	unsigned long index;

	xa_for_each(&tracer->objects, index, object) {
		kfree(object);
		cond_resched();
	}
	xa_destroy(&tracer->objects);
}
