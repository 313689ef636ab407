/* SPDX-License-Identifier: MIT */
/* A tree of names, of bounded size and any depth. */
#ifndef KTALLY_ANALYSIS_STATS_TREE_H
#define KTALLY_ANALYSIS_STATS_TREE_H

#include <ktally/analysis.h>

#include <analysis/decode/decoder.h>

#pragma GCC visibility push(hidden)

/* The start of a larger struct. */
struct tree_node {
	struct ktally_name_info *name;
	struct tree_node *parent;
	struct tree_node *first_child;
	struct tree_node *last_child;
	struct tree_node *sibling;
	struct tree_node *next_in_bucket;
	uint32_t variant;	/* tells children of one name apart */
	uint32_t depth;
};

/*
 * Set the first two and leave the rest zero. The nodes hold their own keys, so a full
 * tree's @buckets take a sixth of what a map would.
 */
struct tree {
	struct ktally_decoder *decoder;
	size_t node_size;
	struct tree_node root;
	size_t nr_nodes;
	struct tree_node *buckets[KTALLY_MAX_TREE_NODES];
};

void *ktally_tree_find(struct tree *tree, const struct tree_node *parent,
		       const struct ktally_name_info *name, uint32_t variant);

/* Finds or adds it. NULL if the tree is full, or if @parent is NULL. */
void *ktally_tree_child(struct tree *tree, struct tree_node *parent, struct ktally_name_info *name,
			uint32_t variant);

/* The next node below @top, depth first; or NULL. */
void *ktally_tree_next(const struct tree_node *node, const struct tree_node *top);

void ktally_tree_release(struct tree *tree);

#pragma GCC visibility pop

#endif
