/* SPDX-License-Identifier: MIT */
/* What the decoder's parts share with each other and with the analyses. */
#ifndef KTALLY_ANALYSIS_DECODE_DECODER_H
#define KTALLY_ANALYSIS_DECODE_DECODER_H

#include <ktally/decoder.h>

#include <lib/core/queue.h>
#include <lib/core/error.h>
#include <analysis/base/map.h>
#include <analysis/decode/meters.h>

#pragma GCC visibility push(hidden)

#define MAX_LISTENERS	8
#define NAME_TREES	16384

struct listening {
	const struct ktally_listener *listener;
	void *context;
};

struct ktally_decoder {
	struct listening listeners[MAX_LISTENERS + 1];	/* closed by an empty one */
	int error;			/* the first errno; it ends the decoding */
	uint64_t latest;		/* the greatest time so far */
	uint64_t lost_jobs;

	void *names_by_text[NAME_TREES];	/* by hash; trees, as a file can choose its names */
	uint32_t nr_names;
	struct ktally_name_info *unnamed;

	struct ktally_map processes;
	struct name_list *name_lists;
	struct ktally_map stray_names;	/* by process and id */

	struct ktally_map threads;	/* by process and thread */
	struct ktally_queue live_threads;
	struct ktally_queue gone_threads;	/* another thread may yet end their spans */
	size_t nr_gone_threads;

	struct ktally_map open_spans;	/* those that are indexed, by process and id */
	struct ktally_queue async_spans;
	size_t nr_async_spans;
	struct ktally_map early_ends;	/* by process and id */
	struct ktally_queue early_end_queue;
	struct decoded_span *spare_spans;

	struct ktally_map jobs;		/* by backend and serial */
	struct ktally_queue begun_jobs;
	struct ktally_queue ended_jobs;	/* that wait for a later reading of some counter */
	struct ktally_meters meters;
};

/* The public parts come first. Each analysis has a field, which saves it a look-up. */
struct decoded_name {
	struct ktally_name_info info;
	struct name_tally *tally;
	struct name_list *list;		/* one that starts with this name */
	char text[];
};

/* Names in order of id. It only grows, and each process that shares it has some first part. */
struct name_list {
	struct ktally_name_info **all;
	size_t count;
	struct name_list *next;
};

struct decoded_process {
	struct name_list *list;
	uint32_t nr_listed;
	bool has_strays;	/* an id came out of turn; it and all later ones are in the map */
};

struct decoded_span {
	struct ktally_span_info info;
	struct decoded_span *inner;	/* the open span inside it, or the next spare one */
	uint32_t id;
	uint16_t stated_depth;
	bool indexed;
	struct ktally_link link;	/* while it is async */
	uint64_t ended_at;		/* on another thread, or 0 */
	struct ktally_link ended_link;
	struct call *call;
	struct inference *inference;
	struct armnn_node *armnn_node;
	struct ktally_map armnn_repeats;	/* of the spans directly inside */
};

#define MAX_OPERANDS 3

struct decoded_thread {
	struct ktally_thread_info info;
	struct decoded_process *process;
	uint64_t position;
	uint64_t time;
	uint64_t tag;
	bool tagged;
	bool ends_by_id;		/* so its depths may have drifted */
	bool gone;
	uint32_t users;			/* its open spans, and one until it is given up */
	struct decoded_span *open;	/* the innermost */
	uint32_t depth;			/* spans on its stack */
	uint32_t resumed;		/* the id of a span elsewhere that is innermost, or 0 */
	uint32_t resumed_depth;		/* at this depth */
	struct ktally_queue ended_elsewhere;	/* spans that its next events may still belong to */
	struct ktally_event awaiting;	/* its operands, unless its type is 0 */
	uint64_t operands[MAX_OPERANDS];
	unsigned int nr_operands;
	struct ktally_map armnn_repeats;	/* of its inferences' outermost spans */

	struct ktally_link link;
};

#define NOTIFY(decoder, hook, ...) do {							\
	for (const struct listening *to = (decoder)->listeners; to->listener; to++) {	\
		__auto_type call = (*to->listener).hook;				\
											\
		if (call)								\
			call(to->context, ##__VA_ARGS__);				\
	}										\
} while (0)

static inline struct decoded_span *decoded(struct ktally_span_info *span)
{
	return (struct decoded_span *)span;
}

static inline struct decoded_thread *thread_of_span(const struct decoded_span *span)
{
	return (struct decoded_thread *)span->info.thread;
}

static inline uint64_t later(uint64_t a, uint64_t b)
{
	return a > b ? a : b;
}

static inline uint64_t earlier(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

/* Zeros that are the context of @listener; or NULL, with the reason set. */
void *ktally_analysis_new(struct ktally_decoder *decoder, const struct ktally_listener *listener,
			  size_t size);

/* Returns what an allocating call did, and notes its failure. */
void *ktally_decoder_check(struct ktally_decoder *decoder, void *memory);

/* Zeros that @map holds under the key, for the caller to free; or NULL. */
void *ktally_decoder_add(struct ktally_decoder *decoder, struct ktally_map *map, uint64_t scope,
			 uint64_t key, size_t size);

/* Room for one more element in an array that has only ever grown this way; or NULL. */
void *ktally_decoder_grow(struct ktally_decoder *decoder, void *array, size_t count, size_t size);

/* Text in a record may lack its NUL. @out has room for three times @size, and one. */
char *ktally_copy_field(char *out, const char *field, size_t size);

struct ktally_name_info *ktally_names_intern(struct ktally_decoder *decoder, const char *backend,
					     size_t backend_size, const char *name,
					     size_t name_size, bool of_job);
int ktally_names_compare(const void *a, const void *b);
void ktally_names_take(struct ktally_decoder *decoder, const struct ktally_record_object *record);
void ktally_names_free(struct ktally_decoder *decoder);

/* Finds or adds it; or NULL. */
struct decoded_process *ktally_process_of(struct ktally_decoder *decoder, uint32_t id);
void ktally_process_define(struct ktally_decoder *decoder, struct decoded_process *process,
			   uint64_t id, struct ktally_name_info *name);
void ktally_processes_free(struct ktally_decoder *decoder);

/* NULL if @process has not defined it. */
static inline struct ktally_name_info *ktally_process_name(const struct ktally_decoder *decoder,
							   const struct decoded_process *process,
							   uint64_t id)
{
	struct ktally_name_info *stray = !process->has_strays ? NULL :
		ktally_map_get(&decoder->stray_names, (uintptr_t)process, id);

	return stray ?: id - 1 < process->nr_listed ? process->list->all[id - 1] : NULL;
}

void ktally_events_take(struct ktally_decoder *decoder, const struct ktally_record_events *record);
void ktally_events_finish(struct ktally_decoder *decoder);
void ktally_thread_put(struct ktally_decoder *decoder, struct decoded_thread *thread);

/* These act at the thread's time. Catching up must follow each run of its events, and its end. */
void ktally_spans_begin(struct ktally_decoder *decoder, struct decoded_thread *thread,
			struct ktally_name_info *name, uint16_t depth, uint32_t id);
void ktally_spans_end(struct ktally_decoder *decoder, struct decoded_thread *thread, uint32_t id);
void ktally_spans_end_by_depth(struct ktally_decoder *decoder, struct decoded_thread *thread,
			       uint16_t depth);
void ktally_spans_cut_from(struct ktally_decoder *decoder, struct decoded_thread *thread,
			   unsigned int depth);
void ktally_spans_resume(struct ktally_decoder *decoder, struct decoded_thread *thread,
			 uint32_t id);
void ktally_spans_instant(struct ktally_decoder *decoder, struct decoded_thread *thread,
			  struct ktally_name_info *name);
void ktally_spans_finished(struct ktally_decoder *decoder, struct decoded_thread *thread,
			   struct ktally_name_info *name, uint64_t begin, uint64_t duration);
void ktally_spans_catch_up(struct ktally_decoder *decoder, struct decoded_thread *thread);
struct decoded_span *ktally_spans_innermost(const struct ktally_decoder *decoder,
					    const struct decoded_thread *thread);
void ktally_spans_cut_async(struct ktally_decoder *decoder);
void ktally_spans_free(struct ktally_decoder *decoder);

void ktally_jobs_observe(struct ktally_decoder *decoder, const struct ktally_record *record);
void ktally_jobs_take(struct ktally_decoder *decoder, const struct ktally_record_job *record);
void ktally_jobs_finish(struct ktally_decoder *decoder);

#pragma GCC visibility pop

#endif
