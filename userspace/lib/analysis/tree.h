/* SPDX-License-Identifier: MIT */
/* A tree of names, of bounded size and any depth. */
#ifndef KTALLY_LIB_ANALYSIS_TREE_H
#define KTALLY_LIB_ANALYSIS_TREE_H

#include "decoder.h"

#pragma GCC visibility push(hidden)

/* The start of a larger struct. */
struct tree_node {
	struct ktally_name_info *name;
	struct tree_node *parent;
	struct tree_node *first_child;
	struct tree_node *last_child;
	struct tree_node *sibling;
	uint32_t index;		/* counts from 1; the root has 0 */
	uint32_t depth;
};

/* Set the first two and leave the rest zero. It ends with ktally_map_free_all() of @nodes. */
struct tree {
	struct ktally_decoder *decoder;
	size_t node_size;
	struct tree_node root;
	struct ktally_map nodes;
};

/* @variant tells children of one name apart. */
static inline void *ktally_tree_find(const struct tree *tree, const struct tree_node *parent,
				     const struct ktally_name_info *name, uint32_t variant)
{
	return ktally_map_get(&tree->nodes, parent->index, (uint64_t)variant << 32 | name->index);
}

/* Finds or adds it. NULL if the tree is full, or if @parent is NULL. */
void *ktally_tree_child(struct tree *tree, struct tree_node *parent, struct ktally_name_info *name,
			uint32_t variant);

/* The next node below @top, depth first; or NULL. */
void *ktally_tree_next(const struct tree_node *node, const struct tree_node *top);

#pragma GCC visibility pop

#endif
