/* SPDX-License-Identifier: MIT */
/*
 * Run captures, and read their records from a ring or a file. Calls fail as
 * those in <ktally/directory.h> do.
 */
#ifndef KTALLY_CAPTURE_H
#define KTALLY_CAPTURE_H

#include <ktally/directory.h>

KTALLY_BEGIN_DECLS

/**
 * struct ktally_capture_options - what is fixed for a capture's life
 * @flags: KTALLY_CAPTURE_*
 * @ring_size: bytes; 0 means 4 MiB
 * @watermark: unread bytes that wake poll(); 0 means half the ring
 * @pid: with KTALLY_CAPTURE_TREE, the root of the process tree
 */
struct ktally_capture_options {
	uint32_t flags;
	uint32_t ring_size;
	uint32_t watermark;
	int32_t pid;
};

/**
 * ktally_capture_open() - create a capture
 * @fd: from ktally_open()
 * @options: NULL for the defaults
 *
 * The descriptor polls readable at the watermark and once the capture has
 * stopped. Release it with close().
 *
 * Return: the capture's descriptor, or -1.
 */
int ktally_capture_open(int fd, const struct ktally_capture_options *options);
int ktally_capture_open_sized(int fd, const struct ktally_capture_options *options, size_t size);
#define ktally_capture_open(...) \
	ktally_capture_open_sized(__VA_ARGS__, sizeof(struct ktally_capture_options))

/**
 * struct ktally_selection - what a capture samples, and how often
 * @period_ns: 0 keeps the period; becomes the period in force
 * @patterns: each KEY or PREFIX*; they also match counters registered later,
 *	and a per-core counter's key without ".coreN" matches every core
 * @nr_patterns: how many
 * @ids: receives the ids in force, or NULL
 * @nr_ids: room in @ids; becomes the number of counters in force
 * @flags: KTALLY_SELECT_*
 * @refusal: becomes the errno with which a backend refused some of them, or 0;
 *	ktally_error() then has the reason
 */
struct ktally_selection {
	uint64_t period_ns;
	const char *const *patterns;
	size_t nr_patterns;
	uint32_t *ids;
	uint32_t nr_ids;
	uint32_t flags;
	int refusal;
};

/* Select before starting, and again at any time until the capture stops. */
int ktally_capture_select(int capture, struct ktally_selection *selection);
int ktally_capture_select_sized(int capture, struct ktally_selection *selection, size_t size);
#define ktally_capture_select(...) \
	ktally_capture_select_sized(__VA_ARGS__, sizeof(struct ktally_selection))

int ktally_capture_start(int capture);

/* Stopping a stopped capture succeeds, since root can stop it at any time. */
int ktally_capture_stop(int capture);
int ktally_capture_status(int capture, struct ktally_status *status);

/* One thread at a time uses a reader. It borrows the descriptor that it is given. */
struct ktally_reader;

struct ktally_reader *ktally_reader_from_capture(int capture);

/* Reads the header at once. @fd may be a pipe. */
struct ktally_reader *ktally_reader_from_file(int fd);

/**
 * ktally_reader_next() - the next record, in place
 * @reader: the reader
 * @record: receives the record, valid until the next call; one of a known type
 *	is at least as large as its struct
 *
 * Return: 1 for a record, 0 after the stop record, or -1. errno is EAGAIN when
 * the ring is empty for now, ENODATA when the file was cut short, and EBADMSG
 * when it is damaged; the records before that are good.
 */
int ktally_reader_next(struct ktally_reader *reader, const struct ktally_record **record);

void ktally_reader_free(struct ktally_reader *reader);

/* How many values a sample record holds. */
size_t ktally_sample_count(const struct ktally_record *record);

/* A capture file is this header followed by the records, unchanged. */
const struct ktally_file_header *ktally_file_header(void);

KTALLY_END_DECLS

#endif /* KTALLY_CAPTURE_H */
