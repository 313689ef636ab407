// SPDX-License-Identifier: MIT
/* The times of each path of names. */
#include <stdlib.h>

#include "times.h"
#include "tree.h"

struct call_node {
	struct tree_node node;
	struct ktally_call_row row;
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

	if (!call) {
		tree->left_out++;
		return;
	}
	call->row.depth = span->depth;
	times_add(&call->row.times, span);
}

struct ktally_call_tree *ktally_call_tree_new(struct ktally_decoder *decoder)
{
	static const struct ktally_listener listener = {
		.span_begin = on_span_begin, .span_end = on_span_end,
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
