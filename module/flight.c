// SPDX-License-Identifier: GPL-2.0
/*
 * What a flight recorder keeps outside its ring: the records that explain those in the ring,
 * once the process or the definition that they come from has gone. In the ring they would
 * overwrite the history, or be overwritten before it.
 */
#include <linux/sched/mm.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "capture.h"

/* Other processes wait for these allocations, which must not wake the OOM killer. */
#define KEPT_GFP	(KTALLY_GFP_LARGE | __GFP_RETRY_MAYFAIL)
#define MAX_PRUNED_SIZE	SZ_16M

struct entry {
	u64 position;	/* in the ring; how it is used depends on the kind */
	u32 size;
	u64 records[];
};

void ktally_flight_init(struct ktally_flight *flight)
{
	for (int kind = 0; kind < KTALLY_NR_KEPT_KINDS; kind++)
		xa_init_flags(&flight->queues[kind].entries, XA_FLAGS_ACCOUNT);
}

/* With its place in the array. */
static size_t cost_of(size_t size)
{
	return sizeof(struct entry) + size + 2 * sizeof(void *);
}

static int charge(struct ktally_capture *capture, size_t size)
{
	char why[KTALLY_WHY_SIZE];

	for (int kind = 0; kind < KTALLY_NR_KEPT_KINDS; kind++)
		size += capture->flight.queues[kind].size;
	return ktally_quota_resize(capture->selection.scope.uid, KTALLY_QUOTA_CAPTURE_KIB,
				   &capture->flight.kib, DIV_ROUND_UP(size, SZ_1K), why);
}

/* Return room for @size bytes of records at the end of @queue, or NULL. */
static void *push(struct ktally_capture *capture, struct ktally_kept_queue *queue, size_t size,
		  u64 position)
{
	struct mem_cgroup *old_memcg;
	struct entry *entry;

	if (charge(capture, cost_of(size)))
		return NULL;
	old_memcg = set_active_memcg(capture->memcg);
	entry = kmalloc(sizeof(*entry) + size, KEPT_GFP);
	if (entry && xa_insert(&queue->entries, queue->next, entry, KEPT_GFP)) {
		kfree(entry);
		entry = NULL;
	}
	set_active_memcg(old_memcg);
	if (!entry)
		return NULL;
	entry->position = position;
	entry->size = size;
	queue->next++;
	queue->size += cost_of(size);
	return entry->records;
}

/* Free the first entry if its position is before @position. Return whether it was. */
static bool pop_before(struct ktally_kept_queue *queue, u64 position)
{
	struct entry *entry = xa_load(&queue->entries, queue->first);

	if (!entry || entry->position >= position)
		return false;
	queue->size -= cost_of(entry->size);
	kfree(xa_erase(&queue->entries, queue->first++));
	cond_resched();
	return true;
}

/* The capture's file has gone, so this needs ktally_lock only for the quota, and takes it. */
void ktally_flight_destroy(struct ktally_capture *capture)
{
	for (int kind = 0; kind < KTALLY_NR_KEPT_KINDS; kind++) {
		while (pop_before(&capture->flight.queues[kind], U64_MAX))
			;
		xa_destroy(&capture->flight.queues[kind].entries);
	}
	mutex_lock(&ktally_lock);
	charge(capture, 0);
	mutex_unlock(&ktally_lock);
}

/* The last event that may name @object ends at the position @needed_until in the ring. */
bool ktally_flight_keep_object(struct ktally_capture *capture, enum ktally_kept_kind kind,
			       const struct ktally_record_object *object, u64 needed_until)
{
	struct ktally_kept_queue *objects = &capture->flight.queues[KTALLY_KEPT_OBJECTS];
	struct ktally_kept_queue *forgotten = &capture->flight.queues[KTALLY_KEPT_FORGOTTEN];
	struct ktally_stream *stream = &capture->stream;
	/* A name that is used once takes about four times the room of its span. */
	u64 limit = max_t(u64, 8ULL * stream->ring.size, SZ_32M);
	u64 oldest = ktally_stream_oldest(stream);
	struct ktally_record_object *copy;

	lockdep_assert_held(&ktally_lock);
	while (pop_before(objects, oldest + 1) || pop_before(forgotten, oldest + 1))
		;
	/* Processes that have exited cannot take the room of those that are live at the stop. */
	if (capture->stopping)
		limit *= 2;
	/* Timelines leave half of the room to names. */
	if (object->type != KTALLY_OBJECT_NAME)
		limit /= 2;
	if (objects->size + forgotten->size + cost_of(object->head.size) > limit)
		return false;
	copy = push(capture, &capture->flight.queues[kind], object->head.size, needed_until);
	if (!copy)
		return false;
	memcpy(copy, (const void *)object, object->head.size);
	copy->head.time += stream->time_offset;
	return true;
}

/*
 * Keep a definition and a sample of its @last value, which the caller is about to write to the
 * ring too. Past the limit, the oldest counters that have no sample in the ring make way.
 */
bool ktally_flight_keep_pruned(struct ktally_capture *capture, const struct ktally_column *column,
			       struct ktally_value last, u64 time)
{
	struct ktally_kept_queue *queue = &capture->flight.queues[KTALLY_KEPT_PRUNED];
	size_t size = ktally_instance_record_size(column->view.instance);
	struct ktally_stream *stream = &capture->stream;
	struct ktally_record_sample *sample;
	void *records;

	lockdep_assert_held(&ktally_lock);
	while (queue->size > MAX_PRUNED_SIZE) {
		u64 oldest = ktally_stream_oldest(stream);

		/* The sample in the ring lies a little after the entry's position. */
		if (!pop_before(queue, oldest - min_t(u64, oldest, stream->ring.size)))
			return false;
		ktally_stream_lose(stream, &stream->loss.left_out,
				   &stream->causes.counters_left_out, 1);
	}
	records = push(capture, queue, size + struct_size(sample, values, 1),
		       ktally_stream_head(stream));
	if (!records)
		return false;
	ktally_instance_encode(column->view.instance, column->first_time + stream->time_offset,
			       &column->first, records);
	sample = records + size;
	sample->head = (struct ktally_record){
		.size = struct_size(sample, values, 1),
		.type = KTALLY_RECORD_SAMPLE,
		.flags = KTALLY_SAMPLE_REPORTED,
		.time = time + stream->time_offset,
	};
	sample->values[0] = last;
	return true;
}

/* Encode the entry of this @kind at *@next, or a later one that the ring still needs. */
size_t ktally_flight_describe(struct ktally_capture *capture, enum ktally_kept_kind kind,
			      u32 *next, void *record)
{
	struct ktally_kept_queue *queue = &capture->flight.queues[kind];
	u64 oldest = ktally_stream_oldest(&capture->stream);

	lockdep_assert_held(&ktally_lock);
	while (*next < queue->next - queue->first) {
		const struct entry *entry = xa_load(&queue->entries, queue->first + (*next)++);
		const struct ktally_record *first = (const void *)entry->records;
		size_t size = entry->size;

		/* Older samples may be in the ring, and then the last value must follow them. */
		if (kind == KTALLY_KEPT_PRUNED && entry->position >= oldest)
			size = first->size;
		else if (kind != KTALLY_KEPT_PRUNED && entry->position <= oldest)
			continue;
		memcpy(record, entry->records, size);
		return size;
	}
	return 0;
}
