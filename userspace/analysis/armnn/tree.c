// SPDX-License-Identifier: MIT
/*
 * Laying inferences over one another. A span's node follows from its parent's,
 * its name, and how many of that name came before it in the same parent.
 */
#include <stdlib.h>
#include <string.h>

#include <analysis/armnn/tree.h>

/* A long loop would fill the tree, so past this size its turns share the first one's node. */
#define MAX_NODES_FOR_REPEATS (KTALLY_MAX_TREE_NODES / 2)

/* Variants that no repeat reaches. */
enum {
	VARIANT_TAGGED = KTALLY_MAX_TREE_NODES,
	VARIANT_MEASUREMENT,
};

/* How often a name has begun in an open span, or in one thread's part of an inference. */
struct armnn_repeat {
	uint64_t tag;		/* of that inference, or 0 */
	uint32_t count;
};

static struct armnn_node *match(struct ktally_armnn_tree *tree, struct armnn_node *parent,
				struct ktally_map *repeats, uint64_t tag,
				struct ktally_name_info *name)
{
	struct tree *paths = &tree->paths;
	struct armnn_node *first = ktally_tree_child(paths, (struct tree_node *)parent, name, 0);
	struct armnn_repeat *repeat;
	uint32_t count;

	if (!first)
		return NULL;
	repeat = ktally_map_get(repeats, 0, name->index) ?:
		 ktally_decoder_add(paths->decoder, repeats, 0, name->index, sizeof(*repeat));
	if (!repeat)
		return NULL;
	count = repeat->tag == tag ? repeat->count : 0;
	*repeat = (struct armnn_repeat){ tag, earlier(count + 1, MAX_NODES_FOR_REPEATS) };
	if (!count)
		return first;
	if (paths->nr_nodes < MAX_NODES_FOR_REPEATS)
		return ktally_tree_child(paths, &parent->node, name, count);
	return ktally_tree_find(paths, &parent->node, name, count) ?: first;
}

static void on_span_begin(void *context, struct ktally_span_info *info)
{
	struct decoded_span *span = decoded(info), *parent = decoded(info->parent);
	struct decoded_thread *thread = (struct decoded_thread *)info->thread;
	struct ktally_armnn_tree *tree = context;

	if (info->tagged && (!parent || !parent->info.tagged || parent->info.tag != info->tag))
		span->armnn_node = match(tree, tree->tagged, &thread->armnn_repeats, info->tag,
					 info->name);
	else if (parent)
		span->armnn_node = match(tree, parent->armnn_node, &parent->armnn_repeats, 0,
					 info->name);
	else
		span->armnn_node = ktally_tree_child(&tree->paths, &tree->paths.root, info->name,
						     0);
	if (span->armnn_node)
		span->armnn_node->nr_spans++;
}

static void add_times(struct ktally_armnn_tree *tree, struct armnn_node *node, uint64_t begin,
		      uint64_t end)
{
	ktally_spool_add(&tree->spool, &node->values, (uint64_t[]){ begin, end }, 2);
	node->total_ns += end - begin;
}

static bool is_outermost(const struct ktally_armnn_tree *tree, const struct armnn_node *node)
{
	return node->node.parent == &tree->paths.root || node->node.parent == &tree->tagged->node;
}

static void on_span_end(void *context, struct ktally_span_info *span)
{
	struct armnn_node *node = decoded(span)->armnn_node;
	struct ktally_armnn_tree *tree = context;

	ktally_map_free_all(&decoded(span)->armnn_repeats);
	/* It only seemed to be inside the span that was open at its begin. */
	if (span->async && !span->cut && (!node || !is_outermost(tree, node))) {
		if (node)
			node->nr_spans--;
		on_span_begin(tree, span);
		node = decoded(span)->armnn_node;
	}
	if (!node)
		tree->left_out++;
	else if (!span->cut)
		add_times(tree, node, span->begin, span->end);
}

static void on_inference(void *context, const struct ktally_inference_info *inference)
{
	struct ktally_armnn_tree *tree = context;

	if (!inference->cut)
		add_times(tree, tree->tagged, inference->begin, inference->end);
}

/* A key in the JSON has no units, so two measurements that differ in those alone would clash. */
static bool take_name(struct ktally_armnn_tree *tree, const struct armnn_node *node)
{
	const char *text = node->node.name->name;
	struct ktally_name_info *bare = ktally_names_intern(tree->paths.decoder, "", 0, text,
							    strlen(text), false);
	uintptr_t owner = (uintptr_t)node->node.parent;

	if (!bare || !strncmp(text, WALL_CLOCK_TIME, strlen(WALL_CLOCK_TIME)) ||
	    ktally_map_get(&tree->measurement_names, owner, bare->index))
		return false;
	return ktally_decoder_check(tree->paths.decoder,
				    ktally_map_put(&tree->measurement_names, owner, bare->index,
						   bare));
}

static void on_measurement(void *context, struct ktally_span_info *span,
			   const struct ktally_measurement *measurement)
{
	struct ktally_armnn_tree *tree = context;
	struct armnn_node *node = ktally_tree_child(&tree->paths,
						    (struct tree_node *)decoded(span)->armnn_node,
						    measurement->name, VARIANT_MEASUREMENT);
	uint64_t bits;

	if (!node)
		return;
	if (!node->is_measurement)
		node->name_taken = !take_name(tree, node);
	node->is_measurement = true;
	memcpy(&bits, &measurement->value, sizeof(bits));
	ktally_spool_add(&tree->spool, &node->values, &bits, 1);
}

struct ktally_armnn_tree *ktally_armnn_tree_new(struct ktally_decoder *decoder)
{
	static const struct ktally_listener listener = {
		.span_begin = on_span_begin, .span_end = on_span_end, .measurement = on_measurement,
	};
	struct ktally_armnn_tree *tree = ktally_analysis_new(decoder, &listener, sizeof(*tree));

	if (!tree)
		return NULL;
	tree->paths.decoder = decoder;
	tree->paths.node_size = sizeof(struct armnn_node);
	tree->spool.decoder = decoder;
	tree->inferences = ktally_inferences_without_rows(decoder, on_inference, tree);
	tree->tagged = ktally_tree_child(&tree->paths, &tree->paths.root, decoder->unnamed,
					 VARIANT_TAGGED);
	if (tree->inferences && tree->tagged)
		return tree;
	/* The decoder would call what is about to go. */
	decoder->error = errno;
	decoder->listeners[0].listener = NULL;
	ktally_armnn_tree_free(tree);
	ktally_fail(decoder->error, "cannot make Arm NN's tree: %s", strerror(decoder->error));
	return NULL;
}

uint64_t ktally_armnn_tree_left_out(const struct ktally_armnn_tree *tree)
{
	return tree->left_out;
}

void ktally_armnn_tree_free(struct ktally_armnn_tree *tree)
{
	if (!tree)
		return;
	ktally_inferences_free(tree->inferences);
	ktally_spool_release(&tree->spool);
	ktally_tree_release(&tree->paths);
	free(tree->measurement_names.slots);
	free(tree);
}
