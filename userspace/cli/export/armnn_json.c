// SPDX-License-Identifier: GPL-2.0
/* The JSON of Arm NN's profiler, which the library builds and prints. */
#include <errno.h>

#include "capture/formats.h"
#include "capture/loss.h"
#include "util/allocate.h"

static struct ktally_armnn_tree *tree;

static void start_tree(struct replay *replay)
{
	tree = allocated(ktally_armnn_tree_new(replay->decoder));
}

static ssize_t write_to_output(void *cookie, const char *data, size_t size)
{
	struct output *output = cookie;

	output_write(output, data, size);
	errno = output->error;
	return output->error ? 0 : size;
}

static void write_tree(struct replay *replay)
{
	struct output *output = replay->context;
	FILE *out = allocated(fopencookie(output, "w",
					  (cookie_io_functions_t){ .write = write_to_output }));

	/* Closing the output tells of its own failure. */
	if (ktally_armnn_tree_print(tree, out) && !output->error)
		die("%s", ktally_error());
	fclose(out);
	explain_full_tree(ktally_armnn_tree_left_out(tree), complain);
	ktally_armnn_tree_free(tree);
}

const struct replay_visitor armnn_export = {
	.begin = start_tree,
	.end = write_tree,
};
