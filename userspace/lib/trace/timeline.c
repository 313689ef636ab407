// SPDX-License-Identifier: MIT
/* Timeline objects, and Arm NN's own made of them. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include <ktally/timeline.h>

#include "thread_ring.h"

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
	return guid;
}

uint64_t ktally_timeline_event_class(const char *text, const char *name)
{
	uint64_t guid = ktally_timeline_static_id(text);

	ktally_label_add(KTALLY_OBJECT_EVENT_CLASS, guid, ktally_timeline_label(name), NULL);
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
		ktally_tracer_declare(object, owner);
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
		ktally_tracer_forget(owner);
}

static void label(uint64_t owner, uint64_t entity, const char *text, const char *role)
{
	ktally_timeline_relate(owner, KTALLY_LABEL_LINK, entity, ktally_timeline_label(text),
			       ktally_timeline_label(role));
}

static void retain(uint64_t owner, uint64_t from, uint64_t to, const char *role)
{
	ktally_timeline_relate(owner, KTALLY_RETENTION_LINK, from, to, ktally_timeline_label(role));
}

static uint64_t typed(uint64_t owner, uint64_t entity, const char *type)
{
	ktally_timeline_entity(owner, entity);
	label(owner, entity, type, "type");
	return entity;
}

static void start_life(uint64_t entity)
{
	ktally_timeline_event(entity,
			      ktally_timeline_event_class("ARMNN_PROFILING_SOL", "start_of_life"));
}

static void end_life(uint64_t entity)
{
	if (ktally_is_listening())
		ktally_timeline_event(entity, ktally_timeline_event_class("ARMNN_PROFILING_EOL",
									  "end_of_life"));
}

uint64_t ktally_network_load(void)
{
	uint64_t network = ktally_timeline_id();
	char pid[16];

	snprintf(pid, sizeof(pid), "%d", getpid());
	label(network, typed(network, network, "network"), pid, "processId");
	start_life(network);
	return network;
}

void ktally_network_unload(uint64_t network)
{
	end_life(network);
	ktally_timeline_forget(network);
}

uint64_t ktally_network_layer(uint64_t network, const char *name)
{
	uint64_t layer = typed(network, ktally_timeline_id(), "layer");

	label(network, layer, name, "name");
	retain(network, network, layer, "child");
	return layer;
}

void ktally_network_connect(uint64_t network, uint64_t from_layer, uint64_t to_layer)
{
	retain(network, from_layer, to_layer, "connection");
}

uint64_t ktally_network_workload(uint64_t network, uint64_t layer, const char *backend)
{
	uint64_t workload = typed(network, ktally_timeline_id(), "workload");

	label(network, workload, backend, "backendId");
	retain(network, layer, workload, "child");
	return workload;
}

uint64_t ktally_inference_begin(uint64_t network)
{
	uint64_t inference = ktally_timeline_id();

	ktally_tag_begin(inference);
	if (ktally_is_listening()) {
		retain(KTALLY_PASSING, network, typed(KTALLY_PASSING, inference, "inference"),
		       "execution_of");
		start_life(inference);
	}
	return inference;
}

void ktally_inference_end(uint64_t inference)
{
	end_life(inference);
	ktally_tag_end();
}

uint64_t ktally_workload_begin(uint64_t inference, uint64_t workload)
{
	uint64_t execution = ktally_timeline_id();

	if (ktally_is_listening()) {
		retain(KTALLY_PASSING, inference,
		       typed(KTALLY_PASSING, execution, "workload_execution"), "child");
		retain(KTALLY_PASSING, workload, execution, "execution_of");
		start_life(execution);
	}
	return execution;
}

void ktally_workload_end(uint64_t execution)
{
	end_life(execution);
}
