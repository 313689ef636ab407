// SPDX-License-Identifier: GPL-2.0
/* A process's names and lasting timeline. The module keeps them for captures that start later. */
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "tracer.h"
#include "watch.h"

/* What one step sends to each capture. */
#define BATCH 16
/* In place of the first object that a flight recorder lacks: it has had its last. */
#define ALL_SENT U32_MAX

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

static bool send(struct ktally_stream *stream, const struct object *object)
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

/* Send the names, or the rest, until they have taken @room bytes. Return whether all went. */
static bool send_within(struct ktally_tracer *tracer, struct ktally_stream *stream, bool names,
			size_t room)
{
	struct object *object;
	unsigned long index;

	xa_for_each(&tracer->objects, index, object) {
		bool is_name = object->record.type == KTALLY_OBJECT_NAME;

		cond_resched();
		if (is_name != names)
			continue;
		if (object->record.head.size > room)
			return false;
		room -= object->record.head.size;
		send(stream, object);
	}
	return true;
}

/*
 * A flight recorder gets the objects when it stops or the process goes, so that they outlast
 * the events that name them. Return false if @capture was not waiting for that.
 */
bool ktally_objects_send_last(struct ktally_tracer *tracer, struct ktally_capture *capture)
{
	u32 *unsent = &tracer->unsent[capture->selection.scope.watcher];
	struct ktally_stream *stream = &capture->stream;
	bool whole;

	lockdep_assert_held(&ktally_lock);
	if (!ktally_capture_traces(capture, tracer) || !ktally_stream_is_flight(&capture->stream) ||
	    *unsent == ALL_SENT)
		return false;
	*unsent = ALL_SENT;
	/* Each byte overwrites one of what the recorder is there to keep. */
	whole = send_within(tracer, stream, true, stream->ring.size / 4);
	if (!send_within(tracer, stream, false, stream->ring.size / 8) || !whole)
		ktally_capture_count_task(capture, KTALLY_NAMES_LEFT_OUT,
					  tracer->provider->process);
	return true;
}

/* Whether @capture can take events that name the objects before @until. */
bool ktally_objects_are_known(const struct ktally_tracer *tracer,
			      const struct ktally_capture *capture, u32 until)
{
	return ktally_stream_is_flight(&capture->stream) ||
	       tracer->unsent[capture->selection.scope.watcher] >= until;
}

static bool send_batch(struct ktally_tracer *tracer, struct ktally_capture *capture, u32 until)
{
	u32 *unsent = &tracer->unsent[capture->selection.scope.watcher];
	struct object *object;
	unsigned long index;
	u32 left = BATCH;

	xa_for_each_range(&tracer->objects, index, object, *unsent, until - 1) {
		if (!left--)
			return true;
		if (!send(&capture->stream, object))
			return false;
		*unsent = index + 1;
	}
	*unsent = until;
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
		if (capture->started_at <= since && ktally_capture_traces(capture, tracer) &&
		    !ktally_objects_are_known(tracer, capture, until))
			more |= send_batch(tracer, capture, until);
	return more;
}

/* @capture will get no more of the objects before @until. */
void ktally_objects_count_unsent(struct ktally_tracer *tracer, struct ktally_capture *capture,
				 u32 until)
{
	if (ktally_capture_traces(capture, tracer) &&
	    !ktally_objects_are_known(tracer, capture, until))
		ktally_capture_count_task(capture, KTALLY_NAMES_LEFT_OUT,
					  tracer->provider->process);
}

/* Some of the objects before @until are about to go. Flight recorders do not get them here. */
void ktally_objects_send_parting(struct ktally_tracer *tracer, u32 until, struct ktally_pace *pace)
{
	struct ktally_capture *capture;
	u64 since = ktime_get_ns();

	while (ktally_objects_send_some(tracer, until, since))
		ktally_pace(pace);
	ktally_for_each_running(capture)
		if (capture->started_at <= since)
			ktally_objects_count_unsent(tracer, capture, until);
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
			ktally_tracer_charge(tracer, tracer->objects_size - cost_of(object), NULL);
			kfree(xa_erase(&tracer->objects, index));
		}
		/* Reading the clock costs more than passing an object by. */
		if (!(++passed % 256))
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
