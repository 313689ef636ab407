/* SPDX-License-Identifier: MIT */
/*
 * Turn a capture's records into spans, jobs and timelines, in one pass. One
 * thread at a time uses a decoder. Nothing in the records is trusted: the text
 * here is valid UTF-8, spans nest unless they are async, and nothing ends before
 * it begins.
 */
#ifndef KTALLY_DECODER_H
#define KTALLY_DECODER_H

#include <ktally/capture.h>

KTALLY_BEGIN_DECLS

/**
 * struct ktally_name_info - one for each distinct text, for the decoder's life
 * @backend: or a measurement's units
 * @name: "(unnamed)" if the process never defined it
 * @index: counts the names from 0
 * @of_job: it names a job or a driver's span, and is kept apart from threads' names
 * @state: NULL at first; for the caller to use
 */
struct ktally_name_info {
	const char *backend;
	const char *name;
	uint32_t index;
	bool of_job;
	void *state;
};

/* Each byte that is not UTF-8 becomes the three of U+FFFD. */
#define KTALLY_COMM_TEXT_SIZE (3 * KTALLY_COMM_SIZE + 1)

/**
 * struct ktally_thread_info - lasts from thread_begin() to thread_end()
 * @process: unique in the capture, unlike @pid
 * @thread: unique in the capture, unlike @tid
 * @pid: in the recorder's namespace, or 0
 * @tid: likewise
 * @process_comm: the latest
 * @thread_comm: likewise
 * @state: NULL at first; for the caller to use
 */
struct ktally_thread_info {
	uint32_t process;
	uint32_t thread;
	int32_t pid;
	int32_t tid;
	char process_comm[KTALLY_COMM_TEXT_SIZE];
	char thread_comm[KTALLY_COMM_TEXT_SIZE];
	void *state;
};

struct ktally_measurement {
	struct ktally_name_info *name;
	double value;
};

#define KTALLY_MAX_ATTACHED 1024

/**
 * struct ktally_span_info - a span from span_begin() to span_end(), or an instant
 * @name: and backend
 * @thread: where it began
 * @parent: the recorded span around it, or NULL
 * @begin: its time
 * @end: known at its end; if it is cut short, the last time at which it may have been open
 * @children_ns: the time in the whole spans directly inside it
 * @tag: its inference in this process, if it is @tagged
 * @depth: how many parents it has
 * @cut: its end was not recorded
 * @measurements: the first KTALLY_MAX_ATTACHED so far
 * @nr_measurements: how many
 * @jobs: the ids of the first KTALLY_MAX_ATTACHED jobs that it has submitted
 * @nr_jobs: how many
 * @state: NULL at first; for the caller to use
 * @async: it does not nest, so it has no @parent, @depth or @children_ns, and may overlap any
 *	other span. For a span that ends out of order or on another thread, only span_end() has this
 * @tagged: it has a tag, which may be 0
 */
struct ktally_span_info {
	struct ktally_name_info *name;
	struct ktally_thread_info *thread;
	struct ktally_span_info *parent;
	uint64_t begin;
	uint64_t end;
	uint64_t children_ns;
	uint64_t tag;
	uint32_t depth;
	bool cut;
	struct ktally_measurement *measurements;
	size_t nr_measurements;
	uint64_t *jobs;
	size_t nr_jobs;
	void *state;
	bool async;
	bool tagged;
};

/**
 * struct ktally_job_info - a job or a driver's span, once it is over
 * @name: and backend
 * @id: as in the submitting span's jobs; a driver's span has its job's, or 0
 * @queued: when it was submitted, perhaps before the capture
 * @begin: when it began, likewise; @end if it never did
 * @end: if it is cut short, the last time at which it may have been running
 * @pid: its owner, or 0
 * @tid: the thread that submitted it
 * @comm: its owner's
 * @core: where it ran
 * @backend_id: tells two backends of one name apart
 * @ran: false if it was given up while it waited
 * @cut: its end was not recorded. If that may have been lost, @end is @begin
 * @counts: by counter id, a counter's change or a gauge's mean level; none unless the begin and
 *	the end were recorded. One with KTALLY_VALUE_STALE is unknown
 * @nr_counts: how many
 */
struct ktally_job_info {
	struct ktally_name_info *name;
	uint64_t id;
	uint64_t queued;
	uint64_t begin;
	uint64_t end;
	int32_t pid;
	int32_t tid;
	char comm[KTALLY_COMM_TEXT_SIZE];
	uint32_t core;
	uint32_t backend_id;
	bool ran;
	bool cut;
	const struct ktally_value *counts;
	size_t nr_counts;
};

/**
 * struct ktally_object_info - a label, entity, event class or relationship
 * @thread: the one that made a passing object, or NULL for a lasting one
 * @time: of its record, or of that thread's last event
 * @process: the scope of its ids
 * @type: any but KTALLY_OBJECT_NAME
 * @kind: a relationship's
 * @guid: its id
 * @from: a relationship's head
 * @to: its tail
 * @attribute: its attribute, or the label of an event class
 * @text: a label's, or empty
 */
struct ktally_object_info {
	struct ktally_thread_info *thread;
	uint64_t time;
	uint32_t process;
	enum ktally_object_type type;
	enum ktally_relationship_kind kind;
	uint64_t guid;
	uint64_t from;
	uint64_t to;
	uint64_t attribute;
	const char *text;
};

/* Something happened to an entity of the timeline. */
struct ktally_event_info {
	struct ktally_thread_info *thread;
	uint64_t time;
	uint64_t guid;
	uint64_t entity;
	uint64_t event_class;
};

/*
 * Any of these may be NULL. Each begin gets its end. But for async spans, ends come innermost
 * first, and one thread's calls in order of time. Threads and jobs interleave in any order.
 * thread_end() follows the end of the last span that the thread began.
 */
struct ktally_listener {
	void (*thread_begin)(void *context, struct ktally_thread_info *thread);
	void (*thread_end)(void *context, struct ktally_thread_info *thread);
	void (*span_begin)(void *context, struct ktally_span_info *span);
	void (*span_end)(void *context, struct ktally_span_info *span);
	void (*instant)(void *context, struct ktally_span_info *instant);
	/* Every one, also past KTALLY_MAX_ATTACHED. */
	void (*measurement)(void *context, struct ktally_span_info *span,
			    const struct ktally_measurement *measurement);
	void (*job)(void *context, const struct ktally_job_info *job);
	void (*driver_span)(void *context, const struct ktally_job_info *span);
	void (*object)(void *context, const struct ktally_object_info *object);
	void (*timeline_event)(void *context, const struct ktally_event_info *event);
	void (*finish)(void *context);
};

struct ktally_decoder;

/* These calls fail as those in <ktally/directory.h> do. */
struct ktally_decoder *ktally_decoder_new(void);

/* Add a listener, before the first record. They are called in the order of adding. */
int ktally_decoder_listen(struct ktally_decoder *decoder, const struct ktally_listener *listener,
			  void *context);

/* Give it every record from ktally_reader_next(). A failure is final. */
int ktally_decoder_take(struct ktally_decoder *decoder, const struct ktally_record *record);

/* After the last record: what is still open is cut short. */
int ktally_decoder_finish(struct ktally_decoder *decoder);

void ktally_decoder_free(struct ktally_decoder *decoder);

KTALLY_END_DECLS

#endif /* KTALLY_DECODER_H */
