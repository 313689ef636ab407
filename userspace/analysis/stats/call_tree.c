// SPDX-License-Identifier: MIT
/* The times of each path of names. */
#include <stdlib.h>

#include <analysis/stats/times.h>
#include <analysis/stats/tree.h>

/* Only its end tells whether a span nests, so a span is placed once this many more have begun. */
#define MAX_WAITING	32768
/* A crash leaves a short stack of cut spans. A longer one is a pile of abandoned spans. */
#define MAX_CUT_STACK	16

struct call_node {
	struct tree_node node;
	struct ktally_call_row row;
	struct tree_node *new_parent;	/* of its children, once the tree is finished */
};

/* One span, until it has ended and it and the spans directly inside it have been placed. */
struct call {
	struct ktally_link link;		/* while it waits */
	struct call *parent;			/* at its begin; while it waits */
	const struct ktally_span_info *open;	/* NULL once it has ended */
	struct ktally_name_info *name;
	struct ktally_times times;		/* known at its end */
	bool async, placed;
	uint32_t users;
	struct tree_node *node;			/* its own, or NULL if the tree is full */
	struct tree_node *inside;		/* the parent of the spans that began inside it */
};

struct ktally_call_tree {
	struct tree paths;
	struct ktally_queue waiting;
	size_t nr_waiting;
	uint64_t left_out;
};

static void put_call(struct call *call)
{
	if (call && !--call->users)
		free(call);
}

static void count_call(struct ktally_call_tree *tree, struct call *call)
{
	struct tree_node *node = call->node;

	/* One that never ended stays where it began, since it was probably abandoned there. */
	if (call->async && !call->times.cut)
		node = ktally_tree_child(&tree->paths, &tree->paths.root, call->name, 0);
	if (node)
		times_merge(&((struct call_node *)node)->row.times, &call->times);
	else
		tree->left_out++;
}

static void place_oldest(struct ktally_call_tree *tree)
{
	struct call *call = ktally_queue_first(&tree->waiting);
	struct tree_node *parent = call->parent ? call->parent->inside : &tree->paths.root;
	bool async = call->open ? call->open->async : call->async;

	ktally_queue_remove(&tree->waiting, &call->link);
	tree->nr_waiting--;
	if (call->open || !async || call->times.cut)
		call->node = ktally_tree_child(&tree->paths, parent, call->name, 0);
	call->inside = async ? parent : call->node;
	call->placed = true;
	if (!call->open)
		count_call(tree, call);
	put_call(call->parent);
	put_call(call);
}

static void on_span_begin(void *context, struct ktally_span_info *span)
{
	struct ktally_call_tree *tree = context;
	struct call *call = ktally_decoder_check(tree->paths.decoder, malloc(sizeof(*call)));

	decoded(span)->call = call;
	if (!call)
		return;
	*call = (struct call){ .open = span, .name = span->name, .users = 2 };
	call->parent = span->parent ? decoded(span->parent)->call : NULL;
	if (call->parent)
		call->parent->users++;
	ktally_queue_append(&tree->waiting, &call->link, call);
	if (++tree->nr_waiting > MAX_WAITING)
		place_oldest(tree);
}

static void on_span_end(void *context, struct ktally_span_info *span)
{
	struct call *call = decoded(span)->call;

	if (!call)
		return;
	decoded(span)->call = NULL;
	call->open = NULL;
	call->async = span->async;
	times_add(&call->times, span);
	if (call->placed)
		count_call(context, call);
	put_call(call);
}

static bool is_all_cut(const struct tree_node *node)
{
	const struct ktally_times *times = &((const struct call_node *)node)->row.times;

	return times->count == times->cut;
}

/* Where @call belongs: under @parent, unless it only adds to a pile of abandoned spans. */
static struct tree_node *fold_pile(const struct call_node *call, struct tree_node *parent)
{
	struct tree_node *outer = parent, *same = NULL;

	if (!is_all_cut(&call->node))
		return parent;
	for (int i = 0; i < MAX_CUT_STACK; i++, outer = outer->parent) {
		if (!outer->parent || !is_all_cut(outer))
			return parent;
		if (!same && outer->name == call->node.name)
			same = outer;
	}
	return same ? same->parent : parent;
}

/* Return the node that has @call's times now, which is NULL if the tree is full. */
static struct tree_node *move_under(struct ktally_call_tree *tree, struct call_node *call,
				    struct tree_node *parent)
{
	struct call_node *heir = ktally_tree_child(&tree->paths, parent, call->node.name, 0);

	if (heir == call)
		return &call->node;
	if (heir)
		times_merge(&heir->row.times, &call->row.times);
	else
		tree->left_out += call->row.times.count;
	call->row.times = (struct ktally_times){};
	return (struct tree_node *)heir;
}

/* A node is empty if its spans turned out to be async after they were placed. */
static void on_finish(void *context)
{
	struct ktally_call_tree *tree = context;
	struct tree_node *root = &tree->paths.root;

	while (tree->nr_waiting)
		place_oldest(tree);
	for (struct call_node *call = ktally_tree_next(root, root); call;
	     call = ktally_tree_next(&call->node, root)) {
		struct tree_node *parent = call->node.parent;

		if (parent != root)
			parent = ((struct call_node *)parent)->new_parent;
		if (parent && call->row.times.count)
			parent = move_under(tree, call, fold_pile(call, parent));
		else
			tree->left_out += call->row.times.count;
		if (!parent)
			call->row.times.count = 0;
		call->new_parent = parent;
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
	if (!tree)
		return;
	for (struct call *call = ktally_queue_first(&tree->waiting), *next; call; call = next) {
		next = ktally_queue_next(&call->link);
		put_call(call->parent);
		put_call(call);
	}
	ktally_tree_release(&tree->paths);
	free(tree);
}
