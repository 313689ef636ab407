/* SPDX-License-Identifier: MIT */
/* What the decoder's parts share with each other and with the analyses. */
#ifndef KTALLY_LIB_ANALYSIS_DECODER_H
#define KTALLY_LIB_ANALYSIS_DECODER_H

#include <ktally/decoder.h>

#include "../queue.h"
#include "../request.h"
#include "map.h"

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

	struct ktally_map jobs;		/* by backend and serial */
	struct ktally_queue begun_jobs;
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
	struct decoded_span *inner;	/* kept for the next span inside this one */
	uint16_t stated_depth;
	struct call_node *call;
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
	struct decoded_span *outermost;
	struct decoded_span *open;	/* the innermost */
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

void ktally_jobs_take(struct ktally_decoder *decoder, const struct ktally_record_job *record);
void ktally_jobs_finish(struct ktally_decoder *decoder);

#pragma GCC visibility pop

#endif
