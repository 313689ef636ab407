/* SPDX-License-Identifier: MIT */
/*
 * Analyses of spans. Each listens to a decoder: make it before the first record,
 * at most one of a kind, read it after ktally_decoder_finish(), and free it
 * before the decoder. Calls fail as those in <ktally/directory.h> do.
 */
#ifndef KTALLY_ANALYSIS_H
#define KTALLY_ANALYSIS_H

#include <stdio.h>

#include <ktally/decoder.h>

KTALLY_BEGIN_DECLS

/**
 * struct ktally_times - some spans of one name. The times are of the whole ones alone
 * @name: and backend
 * @count: those that began
 * @cut: those of them that were cut short
 * @total_ns: the sum of their durations
 * @self_ns: that, less the time in the spans inside them
 * @min_ns: the shortest
 * @max_ns: the longest
 */
struct ktally_times {
	struct ktally_name_info *name;
	uint64_t count;
	uint64_t cut;
	uint64_t total_ns;
	uint64_t self_ns;
	uint64_t min_ns;
	uint64_t max_ns;
};

/* Rounded down. Some span must be whole. */
static inline uint64_t ktally_mean_ns(const struct ktally_times *times)
{
	return times->total_ns / (times->count - times->cut);
}

/* One measurement over the spans of one name. Values that are not finite are left out. */
struct ktally_measured {
	const struct ktally_measured *next;
	struct ktally_name_info *name;
	uint64_t count;
	double total;
	double min;
	double max;
};

/* Percentiles are within 1/128 of their value for this many names, then within 1/32. */
#define KTALLY_FINE_NAMES 1024

/**
 * struct ktally_stats_row - everything of one name, threads' or drivers'
 * @times: its spans, if there were any
 * @p50_ns: the median by nearest rank
 * @p99_ns: likewise
 * @instants: how many had this name
 * @measured: a list, in order of first use
 */
struct ktally_stats_row {
	struct ktally_times times;
	uint64_t p50_ns;
	uint64_t p99_ns;
	uint64_t instants;
	const struct ktally_measured *measured;
};

struct ktally_stats;

struct ktally_stats *ktally_stats_new(struct ktally_decoder *decoder);

/* Rows go by total time, greatest first. NULL follows the last. */
const struct ktally_stats_row *ktally_stats_row(const struct ktally_stats *stats, size_t index);

/* Tables for a terminal, each after an empty line. */
void ktally_stats_print(const struct ktally_stats *stats, FILE *out);
void ktally_stats_free(struct ktally_stats *stats);

/* The most nodes in a call tree or in Arm NN's. Spans that would need more are left out. */
#define KTALLY_MAX_TREE_NODES (1 << 17)

/* The spans that have the same names around them, in any thread. Async spans are at the top. */
struct ktally_call_row {
	struct ktally_times times;
	uint32_t depth;
};

struct ktally_call_tree;

struct ktally_call_tree *ktally_call_tree_new(struct ktally_decoder *decoder);

/* Depth first, with siblings in order of first use. NULL comes before and after them. */
const struct ktally_call_row *ktally_call_tree_next(const struct ktally_call_tree *tree,
						    const struct ktally_call_row *row);
uint64_t ktally_call_tree_left_out(const struct ktally_call_tree *tree);
void ktally_call_tree_free(struct ktally_call_tree *tree);

struct ktally_inference_row {
	const struct ktally_inference_row *next;
	struct ktally_times times;
};

/**
 * struct ktally_inference_info - the spans of one process that have one tag
 * @process: as in struct ktally_thread_info
 * @pid: likewise
 * @comm: the process's
 * @tag: the tag
 * @begin: of the first span
 * @end: of the last
 * @cut: some span was cut short
 * @rows: a list, by name, in order of first end
 */
struct ktally_inference_info {
	uint32_t process;
	int32_t pid;
	char comm[KTALLY_COMM_TEXT_SIZE];
	uint64_t tag;
	uint64_t begin;
	uint64_t end;
	bool cut;
	const struct ktally_inference_row *rows;
};

/*
 * Any thread may yet add to an inference, so it is held until the capture ends,
 * or until it is the oldest and this many rows are held. Later spans of its tag
 * then make a second inference.
 */
#define KTALLY_HELD_INFERENCE_ROWS (1 << 16)

typedef void (*ktally_inference_fn)(void *context, const struct ktally_inference_info *inference);

struct ktally_inferences;

/* @visit is called while the decoder runs. */
struct ktally_inferences *ktally_inferences_new(struct ktally_decoder *decoder,
						ktally_inference_fn visit, void *context);
void ktally_inferences_free(struct ktally_inferences *inferences);

/*
 * The JSON of Arm NN's profiler, which lists every span's times. Past 16 MiB
 * they wait in a file in $TMPDIR. It takes the decoder's one struct ktally_inferences.
 */
struct ktally_armnn_tree;

struct ktally_armnn_tree *ktally_armnn_tree_new(struct ktally_decoder *decoder);
int ktally_armnn_tree_print(struct ktally_armnn_tree *tree, FILE *out);
uint64_t ktally_armnn_tree_left_out(const struct ktally_armnn_tree *tree);
void ktally_armnn_tree_free(struct ktally_armnn_tree *tree);

KTALLY_END_DECLS

#endif /* KTALLY_ANALYSIS_H */
