// SPDX-License-Identifier: MIT
#include <stdlib.h>

#include <analysis/stats/tree.h>

/* What points at the node, or the NULL that would. */
static struct tree_node **place_of(struct tree *tree, const struct tree_node *parent,
				   const struct ktally_name_info *name, uint32_t variant)
{
	uint32_t hash = ktally_map_hash(name, (uintptr_t)parent, (uint64_t)variant << 40);
	struct tree_node **place = &tree->buckets[hash % KTALLY_MAX_TREE_NODES], *node;

	while ((node = *place) &&
	       (node->name != name || node->parent != parent || node->variant != variant))
		place = &node->next_in_bucket;
	return place;
}

void *ktally_tree_find(struct tree *tree, const struct tree_node *parent,
		       const struct ktally_name_info *name, uint32_t variant)
{
	return *place_of(tree, parent, name, variant);
}

void *ktally_tree_child(struct tree *tree, struct tree_node *parent, struct ktally_name_info *name,
			uint32_t variant)
{
	struct tree_node **place, *node;

	if (!parent)
		return NULL;
	place = place_of(tree, parent, name, variant);
	if (*place || tree->nr_nodes == KTALLY_MAX_TREE_NODES)
		return *place;
	node = ktally_decoder_check(tree->decoder, calloc(1, tree->node_size));
	if (!node)
		return NULL;
	*place = node;
	tree->nr_nodes++;
	node->name = name;
	node->parent = parent;
	node->variant = variant;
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

void ktally_tree_release(struct tree *tree)
{
	for (size_t i = 0; tree->nr_nodes; i++) {
		for (struct tree_node *node = tree->buckets[i], *next; node; node = next) {
			next = node->next_in_bucket;
			free(node);
			tree->nr_nodes--;
		}
	}
}
