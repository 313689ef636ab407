/* SPDX-License-Identifier: MIT */
/* Lists of numbers that grow side by side and are read one by one, in bounded memory. */
#ifndef KTALLY_ANALYSIS_ARMNN_SPOOL_H
#define KTALLY_ANALYSIS_ARMNN_SPOOL_H

#include <analysis/decode/decoder.h>

#pragma GCC visibility push(hidden)

/* It starts as zeros, and must not move. Its older numbers are a chain of chunks in the file. */
struct spool_list {
	uint64_t *numbers;
	size_t count;
	struct spool_list *next_in_memory;
	uint64_t first_chunk;	/* offsets, or 0 */
	uint64_t last_chunk;
};

/* Set @decoder, which is told of failures, and leave the rest zero. */
struct spool {
	struct ktally_decoder *decoder;
	struct spool_list *in_memory;
	size_t nr_in_memory;
	int fd;
	uint64_t size;		/* 0 until there is a file */
};

/* If a list only ever gets pairs, no run that is read splits one. */
void ktally_spool_add(struct spool *spool, struct spool_list *list, const uint64_t *group,
		      size_t count);

typedef void (*spool_visit_fn)(void *context, const uint64_t *numbers, size_t count);

/* Gives the list in order, in runs. Fails with errno set. */
int ktally_spool_read(const struct spool *spool, const struct spool_list *list,
		      spool_visit_fn visit, void *context);

/* Before the lists go. */
void ktally_spool_release(struct spool *spool);

#pragma GCC visibility pop

#endif
