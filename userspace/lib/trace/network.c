// SPDX-License-Identifier: MIT
/* Arm NN's networks and inferences, made of the timeline's objects. */
#include <stdio.h>
#include <unistd.h>

#include <ktally/timeline.h>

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
