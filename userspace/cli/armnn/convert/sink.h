/* SPDX-License-Identifier: GPL-2.0 */
/* Where a converted stream goes: into the module, or into a file. */
#ifndef CLI_ARMNN_CONVERT_SINK_H
#define CLI_ARMNN_CONVERT_SINK_H

#include <ktally/directory.h>

#include "armnn/protocol/packet.h"

/* A gauge's level, or what a counter has gained. */
struct change {
	uint32_t id;
	uint32_t value;
	bool is_level;
};

/**
 * struct sink - the start of a larger object. Times are the client's own
 * @name: of the stream, for messages
 * @greet: the stream has begun; false declines it
 * @define: defines or joins a counter, and gives the id of its core 0; returns 0, or a
 *	negative errno with the reason in @why, of KTALLY_WHY_SIZE bytes
 * @define_group: may be NULL
 * @select: these are the UIDs that have a counter now; may be NULL
 * @sample: values of one time
 * @declare: a name or a lasting object, complete but for its time and its process
 * @open_thread: returns what the next two take, or NULL to go without that thread
 * @put_events: they belong together, and are at most a few
 * @close_thread: its spans that are still open are cut short
 */
struct sink {
	char *name;
	bool (*greet)(struct sink *sink, const struct metadata *metadata);
	int (*define)(struct sink *sink, const struct ktally_counter_info *info, uint32_t *id,
		      char *why);
	void (*define_group)(struct sink *sink, enum ktally_group_type type, const char *name,
			     uint32_t size);
	void (*select)(struct sink *sink, const uint16_t *uids, size_t count);
	void (*sample)(struct sink *sink, uint64_t time, const struct change *changes,
		       size_t count);
	void (*declare)(struct sink *sink, struct ktally_record_object *object);
	void *(*open_thread)(struct sink *sink, uint32_t tid);
	void (*put_events)(struct sink *sink, void *thread, const struct ktally_event *events,
			   size_t count);
	void (*close_thread)(struct sink *sink, void *thread);
};

static inline bool event_has_time(const struct ktally_event *event)
{
	return event->type <= KTALLY_EVENT_TIMELINE;
}

static inline size_t record_size(size_t used)
{
	return used + -used % KTALLY_RECORD_ALIGN;
}

#endif /* CLI_ARMNN_CONVERT_SINK_H */
