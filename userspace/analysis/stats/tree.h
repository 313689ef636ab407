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
	uint32_t depth;
};

/* Set the first two and leave the rest zero. It ends with free(@nodes.slots). */
struct tree {
	struct ktally_decoder *decoder;
	size_t node_size;
	struct tree_node root;
	struct ktally_map nodes;	/* by parent, name and variant */
};

/* @variant tells children of one name apart. */
static inline void *ktally_tree_find(const struct tree *tree, const struct tree_node *parent,
				     const struct ktally_name_info *name, uint32_t variant)
{
	return ktally_map_get(&tree->nodes, (uintptr_t)parent,
			      (uint64_t)variant << 32 | name->index);
}

void *ktally_tree_add(struct tree *tree, struct tree_node *parent, struct ktally_name_info *name,
		      uint32_t variant);

/* Finds or adds it. NULL if the tree is full, or if @parent is NULL. */
static inline void *ktally_tree_child(struct tree *tree, struct tree_node *parent,
				      struct ktally_name_info *name, uint32_t variant)
{
	return ktally_tree_find(tree, parent, name, variant) ?:
	       ktally_tree_add(tree, parent, name, variant);
}

/* The next node below @top, depth first; or NULL. */
void *ktally_tree_next(const struct tree_node *node, const struct tree_node *top);

#pragma GCC visibility pop

#endif
