// SPDX-License-Identifier: GPL-2.0
/*
 * What a flight recorder keeps outside its ring: the records that explain those in the ring,
 * once the process or the definition that they come from has gone. In the ring they would
 * overwrite the history, or be overwritten before it.
 */
#include <linux/sched/mm.h>

#include "capture.h"

#define MAX_PRUNED_SIZE	SZ_16M

void ktally_flight_init(struct ktally_flight *flight)
{
	spin_lock_init(&flight->lock);
	for (int kind = 0; kind < KTALLY_NR_KEPT_KINDS; kind++)
		xa_init(&flight->queues[kind].entries);
}

/* No one else has the capture any more. */
void ktally_flight_destroy(struct ktally_flight *flight)
{
	struct ktally_kept *kept;
	unsigned long index;

	for (int kind = 0; kind < KTALLY_NR_KEPT_KINDS; kind++) {
		xa_for_each(&flight->queues[kind].entries, index, kept) {
			kfree(kept);
			cond_resched();
		}
		xa_destroy(&flight->queues[kind].entries);
	}
}

/* Return room for @size bytes of records, or NULL. */
struct ktally_kept *ktally_flight_alloc(struct ktally_capture *capture, size_t size)
{
	struct mem_cgroup *old_memcg = set_active_memcg(capture->memcg);
	struct ktally_kept *kept = ktally_alloc(sizeof(*kept) + size);

	set_active_memcg(old_memcg);
	if (kept)
		kept->size = size;
	return kept;
}

/* With its place in the array. */
static size_t cost_of(const struct ktally_kept *kept)
{
	return sizeof(*kept) + kept->size + 2 * sizeof(void *);
}

static bool push_kept(struct ktally_capture *capture, struct ktally_kept_queue *queue,
		      struct ktally_kept *kept)
{
	struct ktally_flight *flight = &capture->flight;
	size_t size = cost_of(kept);

	lockdep_assert_held(&flight->lock);
	for (int kind = 0; kind < KTALLY_NR_KEPT_KINDS; kind++)
		size += flight->queues[kind].size;
	if (ktally_quota_resize(capture->scope.uid, KTALLY_QUOTA_CAPTURE_KIB, &flight->kib,
				DIV_ROUND_UP(size, SZ_1K), NULL) ||
	    xa_insert(&queue->entries, queue->next, kept, GFP_ATOMIC | __GFP_NOWARN))
		return false;
	queue->next++;
	queue->size += cost_of(kept);
	return true;
}

/* Free the first entry if its position is before @position. Return whether it was. */
static bool pop_kept_before(struct ktally_kept_queue *queue, u64 position)
{
	struct ktally_kept *kept = xa_load(&queue->entries, queue->first);

	if (!kept || kept->position >= position)
		return false;
	queue->size -= cost_of(kept);
	kfree(xa_erase(&queue->entries, queue->first++));
	return true;
}

static u64 oldest_position(struct ktally_capture *capture)
{
	return ktally_stream_load(&capture->stream, &capture->stream.ring.oldest);
}

/*
 * Take over @kept, which holds an object and the position of the last event that may name it.
 * Two tasks can copy one process's objects, so *@unsent, if given, says which still has @index
 * to add. Return false if there is no room.
 */
bool ktally_flight_keep_object(struct ktally_capture *capture, enum ktally_kept_kind kind,
			       struct ktally_kept *kept, u32 *unsent, u32 index)
{
	struct ktally_kept_queue *objects = &capture->flight.queues[KTALLY_KEPT_OBJECTS];
	struct ktally_kept_queue *forgotten = &capture->flight.queues[KTALLY_KEPT_FORGOTTEN];
	struct ktally_record_object *object = (void *)kept->records;
	/* A name that is used once takes about four times the room of its span. */
	u64 limit = max_t(u64, 8ULL * capture->stream.ring.size, SZ_32M);
	u64 oldest = oldest_position(capture);
	bool is_new, pushed;

	object->head.time += capture->stream.time_offset;
	/* Processes that have exited cannot take the room of those that are live at the stop. */
	if (READ_ONCE(capture->stopping))
		limit *= 2;
	/* Timelines leave half of the room to names. */
	if (object->type != KTALLY_OBJECT_NAME)
		limit /= 2;

	spin_lock(&capture->flight.lock);
	/* Enough to make room for the largest object, and no more while others may wait. */
	for (int i = 0; i < 32; i++)
		if (!pop_kept_before(objects, oldest + 1) &&
		    !pop_kept_before(forgotten, oldest + 1))
			break;
	is_new = !unsent || *unsent <= index;
	if (unsent && is_new)
		WRITE_ONCE(*unsent, index + 1);
	pushed = is_new && objects->size + forgotten->size + cost_of(kept) <= limit &&
		 push_kept(capture, &capture->flight.queues[kind], kept);
	spin_unlock(&capture->flight.lock);
	if (!pushed)
		kfree(kept);
	return pushed || !is_new;
}

static struct ktally_kept *encode_pruned(struct ktally_capture *capture,
					 const struct ktally_column *column, u64 time)
{
	struct ktally_record_counter *definition = kmalloc(KTALLY_MAX_RECORD_SIZE, GFP_KERNEL);
	struct ktally_stream *stream = &capture->stream;
	struct ktally_record_sample *sample;
	struct ktally_kept *kept;
	size_t size;

	if (!definition)
		return NULL;
	size = ktally_instance_encode(column->view.instance,
				      column->first_time + stream->time_offset, &column->first,
				      definition);
	kept = ktally_flight_alloc(capture, size + struct_size(sample, values, 1));
	if (kept) {
		kept->position = ktally_stream_load(stream, &stream->ring.head);
		sample = memcpy(kept->records, definition, size) + size;
		sample->head = (struct ktally_record){
			.size = struct_size(sample, values, 1),
			.type = KTALLY_RECORD_SAMPLE,
			.flags = KTALLY_SAMPLE_REPORTED,
			.time = time + stream->time_offset,
		};
		sample->values[0] = column->saved;
	}
	kfree(definition);
	return kept;
}

/*
 * Keep a definition and a sample of its saved value, which the caller is about to write to the
 * ring too. Past the limit, the oldest counters that have no sample in the ring make way.
 */
bool ktally_flight_keep_pruned(struct ktally_capture *capture, const struct ktally_column *column,
			       u64 time)
{
	struct ktally_kept_queue *queue = &capture->flight.queues[KTALLY_KEPT_PRUNED];
	struct ktally_kept *kept = encode_pruned(capture, column, time);
	struct ktally_stream *stream = &capture->stream;
	u64 oldest = oldest_position(capture);
	bool pushed;

	spin_lock(&capture->flight.lock);
	/* The sample in the ring lies a little after the entry's position. */
	while (queue->size > MAX_PRUNED_SIZE &&
	       pop_kept_before(queue, oldest - min_t(u64, oldest, stream->ring.size)))
		ktally_stream_lose(stream, &stream->loss.left_out,
				   &stream->causes.counters_left_out, 1);
	pushed = kept && queue->size <= MAX_PRUNED_SIZE && push_kept(capture, queue, kept);
	spin_unlock(&capture->flight.lock);
	if (!pushed)
		kfree(kept);
	return pushed;
}

/* Encode the entry of this @kind at *@next, or a later one that the ring still needs. */
size_t ktally_flight_describe(struct ktally_capture *capture, enum ktally_kept_kind kind,
			      u32 *next, void *record)
{
	struct ktally_kept_queue *queue = &capture->flight.queues[kind];
	u64 oldest = oldest_position(capture);
	const struct ktally_kept *kept;
	size_t size = 0;

	do {
		cond_resched();
		spin_lock(&capture->flight.lock);
		if (*next - queue->first > queue->next - queue->first)
			*next = queue->first;
		kept = xa_load(&queue->entries, (*next)++);
		/* Older samples may be in the ring, and then the last value must follow them. */
		if (kept && kind == KTALLY_KEPT_PRUNED && kept->position >= oldest)
			size = ((const struct ktally_record *)kept->records)->size;
		else if (kept && (kind == KTALLY_KEPT_PRUNED || kept->position > oldest))
			size = kept->size;
		if (size)
			memcpy(record, kept->records, size);
		spin_unlock(&capture->flight.lock);
	} while (kept && !size);
	return size;
}
