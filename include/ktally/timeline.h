/* SPDX-License-Identifier: MIT */
/*
 * The timeline: what a runtime's work is made of, in Arm NN's terms. The calls
 * behave as those in <ktally/span.h> do.
 *
 * What has an owner lasts until ktally_timeline_forget(), and reaches captures
 * that start later. What is KTALLY_PASSING is seen only by those listening now.
 */
#ifndef KTALLY_TIMELINE_H
#define KTALLY_TIMELINE_H

#include <ktally.h>

KTALLY_BEGIN_DECLS

#include <linux/ktally.h>

#define KTALLY_PASSING 0

/* The next of this process's dynamic ids, from 1 up. */
uint64_t ktally_timeline_id(void);

/* The id that Arm NN gives the same text. It has bit 63 set. */
uint64_t ktally_timeline_static_id(const char *text);

/* These two last as long as the process, and return the static id of @text. */
uint64_t ktally_timeline_label(const char *text);
uint64_t ktally_timeline_event_class(const char *text, const char *name);

/* Declare an entity with an id from ktally_timeline_id(). It may be its own owner. */
void ktally_timeline_entity(uint64_t owner, uint64_t entity);

/* These two return the new object's id. */
uint64_t ktally_timeline_relate(uint64_t owner, enum ktally_relationship_kind kind, uint64_t from,
				uint64_t to, uint64_t attribute);
uint64_t ktally_timeline_event(uint64_t entity, uint64_t event_class);

void ktally_timeline_forget(uint64_t owner);

/* Arm NN's own objects. Each returns the new entity; a network owns its parts. */
uint64_t ktally_network_load(void);
void ktally_network_unload(uint64_t network);
uint64_t ktally_network_layer(uint64_t network, const char *name);
void ktally_network_connect(uint64_t network, uint64_t from_layer, uint64_t to_layer);
uint64_t ktally_network_workload(uint64_t network, uint64_t layer, const char *backend);

/* An inference also tags its thread's spans, until it ends. */
uint64_t ktally_inference_begin(uint64_t network);
void ktally_inference_end(uint64_t inference);
uint64_t ktally_workload_begin(uint64_t inference, uint64_t workload);
void ktally_workload_end(uint64_t execution);

KTALLY_END_DECLS

#endif /* KTALLY_TIMELINE_H */
