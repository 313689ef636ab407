// SPDX-License-Identifier: MIT
/* Printing the tree as Arm NN's IProfiler::Print() does. */
#include <locale.h>
#include <math.h>
#include <stdlib.h>

#include <analysis/base/text.h>
#include <analysis/print/number.h>

#include <analysis/armnn/tree.h>

/* Deeper lines are not indented further, or the size would go with the square of the depth. */
#define MAX_INDENT	32
/* A line has at most a name and its units, each byte of them as \uXXXX. */
#define MAX_LINE_SIZE	(MAX_INDENT + 2 * 6 * KTALLY_NAME_SIZE + 64)

enum column { DURATION, START, STOP, REAL };

struct printer {
	const struct ktally_armnn_tree *tree;
	FILE *out;
	int error;
	unsigned int depth;
	unsigned int number;	/* of the last event */
	bool follows;		/* the next line needs a comma before it */
	enum column column;
	char *end;
	char buffer[16 * MAX_LINE_SIZE];
};

static void flush(struct printer *printer)
{
	size_t size = printer->end - printer->buffer;

	if (!printer->error && fwrite(printer->buffer, 1, size, printer->out) != size)
		printer->error = errno;
	printer->end = printer->buffer;
}

static void put(struct printer *printer, const char *text)
{
	printer->end = stpcpy(printer->end, text);
}

static void new_line(struct printer *printer)
{
	if (printer->buffer + sizeof(printer->buffer) - printer->end < MAX_LINE_SIZE)
		flush(printer);
	if (printer->follows)
		*printer->end++ = ',';
	printer->follows = true;
	*printer->end++ = '\n';
	memset(printer->end, '\t', MAX_INDENT);
	printer->end += earlier(printer->depth, MAX_INDENT);
}

static void open_level(struct printer *printer, const char *text)
{
	put(printer, text);
	printer->depth++;
	printer->follows = false;
}

static void close_level(struct printer *printer, const char *text)
{
	printer->depth--;
	printer->follows = false;
	new_line(printer);
	put(printer, text);
}

/* In ASCII, so that nothing can act on a terminal. A decoder's text is valid UTF-8. */
static void put_escaped(struct printer *printer, const char *text)
{
	while (*text) {
		int c = ktally_utf8_next(&text);

		if (c > 0xffff) {
			printer->end += sprintf(printer->end, "\\u%04x", 0xd7c0 + (c >> 10));
			c = 0xdc00 + (c & 0x3ff);
		}
		if (c < 0x20 || c >= 0x7f || c == '"' || c == '\\')
			printer->end += sprintf(printer->end, "\\u%04x", c);
		else
			*printer->end++ = c;
	}
}

/* A key is the name, any @detail in brackets, and the number of the event. */
static void open_object(struct printer *printer, const char *name, const char *detail,
			const char *type)
{
	new_line(printer);
	put(printer, "\"");
	put_escaped(printer, name);
	if (detail) {
		put(printer, " (");
		put_escaped(printer, detail);
		put(printer, ")");
	}
	put(printer, "_#");
	printer->end = ktally_put_decimal(printer->end, printer->number, 0);
	open_level(printer, "\": {");
	new_line(printer);
	put(printer, type);
}

static void put_times(void *context, const uint64_t *times, size_t count)
{
	struct printer *printer = context;

	for (size_t i = 0; i + 1 < count; i += 2) {
		uint64_t ns = printer->column == DURATION ? times[i + 1] - times[i] :
							    times[i + (printer->column == STOP)];

		new_line(printer);
		printer->end = mempcpy(ktally_put_decimal(printer->end, ns, 3), "000", 3);
	}
}

static void put_reals(void *context, const uint64_t *bits, size_t count)
{
	struct printer *printer = context;

	for (size_t i = 0; i < count; i++) {
		double value;

		memcpy(&value, &bits[i], sizeof(value));
		new_line(printer);
		if (isfinite(value))
			printer->end += sprintf(printer->end, "%f", value);
		else
			put(printer, "null");
	}
}

static void print_measurement(struct printer *printer, const struct armnn_node *node,
			      enum column column, const char *detail)
{
	const struct ktally_name_info *name = node->node.name;
	bool real = column == REAL;

	open_object(printer, real ? name->name : WALL_CLOCK_TIME, detail,
		    "\"type\": \"Measurement\"");
	new_line(printer);
	open_level(printer, "\"raw\": [");
	printer->column = column;
	if (ktally_spool_read(&printer->tree->spool, &node->values, real ? put_reals : put_times,
			      printer))
		printer->error = errno;
	close_level(printer, "]");
	new_line(printer);
	put(printer, "\"unit\": \"");
	put_escaped(printer, real ? name->backend : "us");
	put(printer, "\"");
	close_level(printer, "}");
}

static const struct armnn_node *first_child(const struct tree_node *parent)
{
	return (const struct armnn_node *)parent->first_child;
}

static const struct armnn_node *sibling(const struct armnn_node *child)
{
	return (const struct armnn_node *)child->node.sibling;
}

static void open_event(struct printer *printer, const struct armnn_node *event, const char *name)
{
	const struct armnn_node *child;

	printer->number++;
	open_object(printer, name, NULL, "\"type\": \"Event\"");
	print_measurement(printer, event, DURATION, NULL);
	print_measurement(printer, event, START, "Start");
	print_measurement(printer, event, STOP, "Stop");
	for (child = first_child(&event->node); child; child = sibling(child))
		if (child->is_measurement)
			print_measurement(printer, child, REAL,
					  child->name_taken ? child->node.name->backend : NULL);
}

/* Not recursive, as spans can nest deeper than a stack. */
static void print_events(struct printer *printer, const struct armnn_node *top, const char *name)
{
	unsigned int depth = printer->depth;
	const struct armnn_node *event = top;

	open_event(printer, top, name);
	while (!printer->error && (event = ktally_tree_next(&event->node, &top->node))) {
		if (event->is_measurement || (!event->nr_spans && !event->node.first_child))
			continue;
		while (printer->depth > depth + event->node.depth - top->node.depth)
			close_level(printer, "}");
		open_event(printer, event, event->node.name->name);
	}
	while (printer->depth > depth)
		close_level(printer, "}");
}

static const struct armnn_node *find_inference(const struct ktally_armnn_tree *tree)
{
	const struct tree_node *tagged = &tree->tagged->node;
	const struct armnn_node *root, *longest = NULL;

	/* One span around each inference is what Arm NN's EnqueueWorkload is. */
	if (tagged->first_child)
		return (const void *)(tagged->first_child->sibling ? tagged : tagged->first_child);
	for (root = first_child(&tree->paths.root); root; root = sibling(root))
		if (root != tree->tagged && (!longest || root->total_ns > longest->total_ns))
			longest = root;
	return longest;
}

static void print_document(struct printer *printer)
{
	const struct ktally_armnn_tree *tree = printer->tree;
	const struct armnn_node *root, *inference = find_inference(tree);

	open_level(printer, "{");
	new_line(printer);
	open_level(printer, "\"ArmNN\": {");
	if (inference)
		print_events(printer, inference, "inference_measurements");
	for (root = first_child(&tree->paths.root); root; root = sibling(root))
		if (root != tree->tagged && root != inference)
			print_events(printer, root, root->node.name->name);
	close_level(printer, "}");
	close_level(printer, "}\n");
	flush(printer);
}

int ktally_armnn_tree_print(struct ktally_armnn_tree *tree, FILE *out)
{
	struct printer *printer = calloc(1, sizeof(*printer));
	/* The program's own locale may have a decimal comma. */
	locale_t plain = printer ? newlocale(LC_ALL_MASK, "C", (locale_t)0) : (locale_t)0;
	int error = ENOMEM;

	if (plain) {
		locale_t own = uselocale(plain);

		printer->tree = tree;
		printer->out = out;
		printer->end = printer->buffer;
		print_document(printer);
		error = printer->error ?: fflush(out) ? errno : 0;
		uselocale(own);
		freelocale(plain);
	}
	free(printer);
	return error ? ktally_fail(error, "cannot write the JSON: %s", strerror(error)) : 0;
}
