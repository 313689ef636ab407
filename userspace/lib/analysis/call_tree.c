// SPDX-License-Identifier: MIT
/* The times of each path of names. */
#include <stdlib.h>

#include "times.h"
#include "tree.h"

struct call_node {
	struct tree_node node;
	struct ktally_call_row row;
	struct tree_node *new_parent;	/* of its children, once the tree is finished */
};

struct ktally_call_tree {
	struct tree paths;
	uint64_t left_out;
};

static void on_span_begin(void *context, struct ktally_span_info *span)
{
	struct tree *paths = &((struct ktally_call_tree *)context)->paths;
	struct tree_node *parent = span->parent ? (struct tree_node *)decoded(span->parent)->call :
						  &paths->root;

	decoded(span)->call = ktally_tree_child(paths, parent, span->name, 0);
}

static void on_span_end(void *context, struct ktally_span_info *span)
{
	struct ktally_call_tree *tree = context;
	struct call_node *call = decoded(span)->call;

	/* One that never ended stays where it began, since it was probably abandoned there. */
	if (span->async && !span->cut)
		call = ktally_tree_child(&tree->paths, &tree->paths.root, span->name, 0);
	if (call)
		times_add(&call->row.times, span);
	else
		tree->left_out++;
}

/* Return the node that has @call's times now, which is NULL if the tree is full. */
static struct call_node *move_under(struct ktally_call_tree *tree, struct call_node *call,
				    struct tree_node *parent)
{
	struct call_node *heir = ktally_tree_child(&tree->paths, parent, call->node.name, 0);

	if (heir == call)
		return call;
	if (heir)
		times_merge(&heir->row.times, &call->row.times);
	else
		tree->left_out += call->row.times.count;
	call->row.times = (struct ktally_times){};
	return heir;
}

/* A node is empty if all its spans turned out to be async. What ran inside them moves up. */
static void on_finish(void *context)
{
	struct ktally_call_tree *tree = context;
	struct tree_node *root = &tree->paths.root;

	for (struct call_node *call = ktally_tree_next(root, root); call;
	     call = ktally_tree_next(&call->node, root)) {
		struct tree_node *parent = call->node.parent;

		if (parent != root)
			parent = ((struct call_node *)parent)->new_parent;
		call->new_parent = call->row.times.count ?
				   (struct tree_node *)move_under(tree, call, parent) : parent;
	}
	for (struct call_node *call = ktally_tree_next(root, root); call;
	     call = ktally_tree_next(&call->node, root))
		call->row.depth = call->node.depth - 1;
}

struct ktally_call_tree *ktally_call_tree_new(struct ktally_decoder *decoder)
{
	static const struct ktally_listener listener = {
		.span_begin = on_span_begin, .span_end = on_span_end, .finish = on_finish,
	};
	struct ktally_call_tree *tree = ktally_analysis_new(decoder, &listener, sizeof(*tree));

	if (!tree)
		return NULL;
	tree->paths.decoder = decoder;
	tree->paths.node_size = sizeof(struct call_node);
	return tree;
}

const struct ktally_call_row *ktally_call_tree_next(const struct ktally_call_tree *tree,
						    const struct ktally_call_row *row)
{
	const struct tree_node *root = &tree->paths.root, *node = root;
	const struct call_node *next;

	if (row)
		node = (const void *)((const char *)row - offsetof(struct call_node, row));
	next = ktally_tree_next(node, root);
	while (next && !next->row.times.count)
		next = ktally_tree_next(&next->node, root);
	return next ? &next->row : NULL;
}

uint64_t ktally_call_tree_left_out(const struct ktally_call_tree *tree)
{
	return tree->left_out;
}

void ktally_call_tree_free(struct ktally_call_tree *tree)
{
	if (tree)
		ktally_tree_release(&tree->paths);
	free(tree);
}
