// SPDX-License-Identifier: MIT
/* The objects and events of the timeline. */
#include <ktally/timeline.h>

#include "trace.h"

#define STATIC_ID_BIT (1ULL << 63)

uint64_t ktally_timeline_id(void)
{
	static uint64_t last;

	return __atomic_add_fetch(&last, 1, __ATOMIC_RELAXED);
}

uint64_t ktally_timeline_static_id(const char *text)
{
	return ktally_hash(text, text ? strlen(text) : 0) | STATIC_ID_BIT;
}

uint64_t ktally_timeline_label(const char *text)
{
	uint64_t guid = ktally_timeline_static_id(text);

	ktally_label_add(KTALLY_OBJECT_LABEL, guid, 0, text);
	ktally_labels_declare();
	return guid;
}

uint64_t ktally_timeline_event_class(const char *text, const char *name)
{
	uint64_t guid = ktally_timeline_static_id(text);

	ktally_label_add(KTALLY_OBJECT_EVENT_CLASS, guid, ktally_timeline_label(name), NULL);
	ktally_labels_declare();
	return guid;
}

/* Room for an event and its three operands. */
static struct thread_ring *enter(void)
{
	if (!ktally_is_listening())
		return NULL;
	ktally_labels_declare();
	return ktally_enter(4);
}

static void put_operands(struct thread_ring *thread, uint64_t first, uint64_t second,
			 uint64_t third)
{
	ktally_put(thread, KTALLY_EVENT_OPERAND, 0, first);
	ktally_put(thread, KTALLY_EVENT_OPERAND, 0, second);
	ktally_put(thread, KTALLY_EVENT_OPERAND, 0, third);
}

static void declare(uint64_t owner, struct ktally_record_object *object)
{
	struct thread_ring *thread;

	if (owner != KTALLY_PASSING) {
		object->head.type = KTALLY_RECORD_OBJECT;
		object->head.size = sizeof(*object);
		ktally_labels_declare();
		ktally_object_declare(object, owner);
		return;
	}
	thread = enter();
	if (!thread)
		return;
	if (object->type == KTALLY_OBJECT_ENTITY) {
		ktally_put(thread, KTALLY_EVENT_ENTITY, 0, object->guid);
	} else {
		ktally_put(thread, KTALLY_EVENT_RELATIONSHIP, object->kind, object->guid);
		put_operands(thread, object->from, object->to, object->attribute);
	}
	ktally_leave(thread);
}

void ktally_timeline_entity(uint64_t owner, uint64_t entity)
{
	declare(owner,
		&(struct ktally_record_object){ .type = KTALLY_OBJECT_ENTITY, .guid = entity });
}

uint64_t ktally_timeline_relate(uint64_t owner, enum ktally_relationship_kind kind, uint64_t from,
				uint64_t to, uint64_t attribute)
{
	struct ktally_record_object object = {
		.type = KTALLY_OBJECT_RELATIONSHIP, .kind = kind, .guid = ktally_timeline_id(),
		.from = from, .to = to, .attribute = attribute,
	};

	declare(owner, &object);
	return object.guid;
}

uint64_t ktally_timeline_event(uint64_t entity, uint64_t event_class)
{
	struct thread_ring *thread = enter();
	uint64_t guid = ktally_timeline_id();

	if (thread) {
		ktally_put(thread, KTALLY_EVENT_TIMELINE, 0, ktally_stamp(thread));
		put_operands(thread, guid, entity, event_class);
		ktally_leave(thread);
	}
	return guid;
}

void ktally_timeline_forget(uint64_t owner)
{
	if (owner != KTALLY_PASSING)
		ktally_object_declare(NULL, owner);
}
