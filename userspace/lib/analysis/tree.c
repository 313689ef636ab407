// SPDX-License-Identifier: MIT
#include <ktally/analysis.h>

#include "tree.h"

void *ktally_tree_child(struct tree *tree, struct tree_node *parent, struct ktally_name_info *name,
			uint32_t variant)
{
	struct tree_node *node = parent ? ktally_tree_find(tree, parent, name, variant) : NULL;

	if (node || !parent || tree->nodes.used == KTALLY_MAX_TREE_NODES)
		return node;
	node = ktally_decoder_add(tree->decoder, &tree->nodes, parent->index,
				  (uint64_t)variant << 32 | name->index, tree->node_size);
	if (!node)
		return NULL;
	node->name = name;
	node->parent = parent;
	node->index = tree->nodes.used;
	node->depth = parent->depth + 1;
	*(parent->last_child ? &parent->last_child->sibling : &parent->first_child) = node;
	parent->last_child = node;
	return node;
}

void *ktally_tree_next(const struct tree_node *node, const struct tree_node *top)
{
	if (node->first_child)
		return node->first_child;
	while (node != top && !node->sibling)
		node = node->parent;
	return node == top ? NULL : node->sibling;
}
