/* SPDX-License-Identifier: MIT */
/* The tree of Arm NN's profiler, between building it and printing it. */
#ifndef KTALLY_ANALYSIS_ARMNN_TREE_H
#define KTALLY_ANALYSIS_ARMNN_TREE_H

#include <ktally/analysis.h>

#include <analysis/armnn/spool.h>
#include <analysis/stats/tree.h>

#define WALL_CLOCK_TIME "Wall clock time"

/* A measurement is a child of its span's node, though it is printed as a part of it. */
struct armnn_node {
	struct tree_node node;
	struct spool_list values;	/* each begin and end, or a measurement's doubles */
	uint64_t total_ns;
	uint64_t nr_spans;
	bool is_measurement;
	bool name_taken;		/* by another measurement of its span */
};

struct ktally_armnn_tree {
	struct tree paths;
	struct spool spool;
	struct ktally_inferences *inferences;
	struct armnn_node *tagged;	/* the parent of each inference's outermost spans */
	struct ktally_map measurement_names;	/* by node and name without units */
	unsigned int span_slot, thread_slot;
	struct ktally_queue scopes;
	uint64_t left_out;
};

#endif
