/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * The ktally ABI: records, mapped layouts and ioctls. docs/abi.md explains
 * how they fit together.
 *
 * Every layout is the same for 32-bit and 64-bit programs. Addresses travel as
 * 64-bit numbers, and times are CLOCK_MONOTONIC nanoseconds.
 */
#ifndef _UAPI_LINUX_KTALLY_H
#define _UAPI_LINUX_KTALLY_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define KTALLY_DEVICE		"/dev/ktally"
#define KTALLY_ABI_VERSION	1

/* Sizes of text, the closing NUL included. */
#define KTALLY_KEY_SIZE		200
#define KTALLY_NAME_SIZE	256
#define KTALLY_DESCRIPTION_SIZE	2048
#define KTALLY_BACKEND_NAME_SIZE 32
#define KTALLY_JOB_NAME_SIZE	64
#define KTALLY_COMM_SIZE	16
#define KTALLY_WHY_SIZE		512
#define KTALLY_PATTERNS_SIZE	(1 << 20)

#define KTALLY_MAX_CORES	1024
#define KTALLY_MIN_PERIOD_NS	10000ULL
#define KTALLY_MAX_PERIOD_NS	3600000000000ULL
#define KTALLY_MIN_RING_SIZE	(8 << 10)
#define KTALLY_MAX_RING_SIZE	(256 << 20)

enum ktally_builtin_id {
	KTALLY_ID_NETWORK_LOADS,
	KTALLY_ID_NETWORK_UNLOADS,
	KTALLY_ID_BACKENDS_REGISTERED,
	KTALLY_ID_BACKENDS_UNREGISTERED,
	KTALLY_ID_INFERENCES_RUN,
	KTALLY_NR_BUILTINS
};

#define KTALLY_KIND_COUNTER		0
#define KTALLY_KIND_GAUGE		1

#define KTALLY_INTERPOLATION_LINEAR	0
#define KTALLY_INTERPOLATION_STEP	1

enum ktally_group_type {
	KTALLY_GROUP_CATEGORY,
	KTALLY_GROUP_DEVICE,
	KTALLY_GROUP_SET,
	KTALLY_NR_GROUP_TYPES
};

/* Records: the contents of rings, capture files and directory listings. */

#define KTALLY_RECORD_ALIGN	8
#define KTALLY_MAX_RECORD_SIZE	4096

enum ktally_record_type {
	KTALLY_RECORD_START = 1,
	KTALLY_RECORD_COUNTER,
	KTALLY_RECORD_SAMPLE,
	KTALLY_RECORD_LOSS,
	KTALLY_RECORD_PERIOD,
	KTALLY_RECORD_STOP,
	KTALLY_RECORD_GROUP,
	KTALLY_RECORD_JOB,
	KTALLY_RECORD_OBJECT,
	KTALLY_RECORD_EVENTS,
	KTALLY_RECORD_PROVIDER,
};

/**
 * struct ktally_record - the head of every record
 * @size: bytes in the whole record, a multiple of KTALLY_RECORD_ALIGN
 * @type: an enum ktally_record_type; readers skip the types they do not know
 * @flags: defined by each type
 * @time: when it happened
 */
struct ktally_record {
	__u32 size;
	__u16 type;
	__u16 flags;
	__u64 time;
};

/**
 * struct ktally_record_start - the first record of a capture
 * @head: its flags are KTALLY_CAPTURE_*
 * @realtime: CLOCK_REALTIME at @head.time
 * @period_ns: the period at the start
 */
struct ktally_record_start {
	struct ktally_record head;
	__u64 realtime;
	__u64 period_ns;
};

#define KTALLY_COUNTER_DRIVER	(1 << 0)	/* processes cannot update it */
#define KTALLY_COUNTER_PUBLIC	(1 << 1)	/* a driver's, shown to all users */
#define KTALLY_COUNTER_POLLED	(1 << 2)	/* one backend reads it when asked */
#define KTALLY_COUNTER_PUSHED	(1 << 3)	/* one backend sends it when it likes */
#define KTALLY_COUNTER_REPORTED	(KTALLY_COUNTER_POLLED | KTALLY_COUNTER_PUSHED)
#define KTALLY_COUNTER_STALE	(1 << 4)	/* this record's value is stale */

/**
 * struct ktally_record_counter - a counter's definition and one reading
 * @head: its flags are KTALLY_COUNTER_*
 * @value: the total at @head.time; in a capture, the base of the first delta
 * @id: never reused while the module is loaded
 * @core: which core this instance counts; core 0 has the id @id - @core
 * @cores: instances of this definition, at least 1
 * @numerator: of the multiplier that turns a value into its units
 * @denominator: of that multiplier, at least 1
 * @kind: KTALLY_KIND_*
 * @interpolation: KTALLY_INTERPOLATION_*
 * @text_offset: where @text starts, from the start of the record
 * @text: key, category, device, set, name, units and description, each closed
 *	by a NUL, then zeros up to the record's size
 */
struct ktally_record_counter {
	struct ktally_record head;
	__s64 value;
	__u32 id;
	__u32 core;
	__u32 cores;
	__s32 numerator;
	__u32 denominator;
	__u8 kind;
	__u8 interpolation;
	__u16 text_offset;
	char text[];
};

/* Its backend is late, absent or not being polled. This is the last value known. */
#define KTALLY_VALUE_STALE	(1 << 0)

/**
 * struct ktally_value - one counter's absolute value
 * @id: the counter
 * @flags: KTALLY_VALUE_*
 * @value: wraps at 64 bits
 */
struct ktally_value {
	__u32 id;
	__u32 flags;
	__s64 value;
};

#define KTALLY_SAMPLE_MORE	(1 << 0)	/* the sample goes on in another record */
/*
 * A backend's values with the backend's own time, which may lie before that of
 * earlier records. A tick holds a polled or pushed counter only while it is
 * stale; the last sample of a capture holds every counter.
 */
#define KTALLY_SAMPLE_REPORTED	(1 << 1)

/**
 * struct ktally_record_sample - values read at one time
 * @head: its flags are KTALLY_SAMPLE_*
 * @values: as many as fill the record
 */
struct ktally_record_sample {
	struct ktally_record head;
	struct ktally_value values[];
};

/**
 * struct ktally_loss - what a capture has gone without since its start
 * @missed: ticks that took no sample
 * @throttled: those of @missed that were skipped to stay in the timer budget
 * @lost: samples that found the ring full
 * @overwritten: samples that a flight recorder gave up for newer ones
 * @left_out: counters, providers and threads that there was no memory or quota for
 * @lost_reports: batches of a backend's values that found the ring full
 * @lost_jobs: job records that did
 * @lost_spans: spans and instants that found a thread's ring or this one full
 */
struct ktally_loss {
	__u64 missed;
	__u64 throttled;
	__u64 lost;
	__u64 overwritten;
	__u64 left_out;
	__u64 lost_reports;
	__u64 lost_jobs;
	__u64 lost_spans;
};

/**
 * struct ktally_record_loss - precedes the first sample after a gap
 * @head: no flags
 * @loss: running totals
 */
struct ktally_record_loss {
	struct ktally_record head;
	struct ktally_loss loss;
};

/**
 * struct ktally_record_period - the period was changed in mid-capture
 * @head: no flags
 * @period_ns: the new period
 */
struct ktally_record_period {
	struct ktally_record head;
	__u64 period_ns;
};

enum ktally_stop_reason {
	KTALLY_STOP_REQUESTED,
	KTALLY_STOP_DISABLED,
	KTALLY_STOP_RESET,
};

/**
 * struct ktally_record_stop - the last record of a capture
 * @head: no flags
 * @reason: an enum ktally_stop_reason
 * @reserved: zero
 */
struct ktally_record_stop {
	struct ktally_record head;
	__u32 reason;
	__u32 reserved;
};

/**
 * struct ktally_record_group - a category, a device or a counter set
 * @head: no flags
 * @id: from a sequence of its own that starts at 1
 * @type: an enum ktally_group_type
 * @size: a device's cores, or how many of a set can count at once; 0 if unknown
 * @counters: definitions in it
 * @name: closed by a NUL, then zeros up to the record's size
 */
struct ktally_record_group {
	struct ktally_record head;
	__u32 id;
	__u32 type;
	__u32 size;
	__u32 counters;
	char name[];
};

/**
 * struct ktally_record_provider - one provider's live shares; it may take several records
 * @head: its flag is KTALLY_COUNTER_DRIVER, for a driver and for a system backend
 * @id: never reused while the module is loaded
 * @pid: in the reader's namespace, or 0
 * @name: a process's or a backend's, closed by a NUL
 * @values: its shares; an id can come twice
 */
struct ktally_record_provider {
	struct ktally_record head;
	__u32 id;
	__s32 pid;
	char name[KTALLY_BACKEND_NAME_SIZE];
	struct ktally_value values[];
};

#define KTALLY_JOB_END		(1 << 0)	/* without it, the record is the job's begin */
#define KTALLY_JOB_SPAN		(1 << 1)	/* a driver's span, which has no queue or counts */

#define KTALLY_MAX_PER_JOB	128

/**
 * struct ktally_record_job - a job or a driver's span begins or ends
 * @head: its flags are KTALLY_JOB_*
 * @id: links it to the submitter's KTALLY_EVENT_JOB, and a span to its job; a
 *	span with no job has 0
 * @serial: with @backend_id, pairs a begin with its end
 * @queued: when it was submitted
 * @begun: when it began; 0 in the end of a job that never did
 * @pid: its owner in the reader's namespace, or 0
 * @tid: the thread that submitted it
 * @core: where it runs
 * @backend_id: never reused while the module is loaded
 * @backend: the backend's name; this and the next two are closed by a NUL
 * @name: the job's
 * @comm: its owner's
 * @values: the per-job selection; of this backend's per-core counters, only @core's
 */
struct ktally_record_job {
	struct ktally_record head;
	__u64 id;
	__u64 serial;
	__u64 queued;
	__u64 begun;
	__s32 pid;
	__s32 tid;
	__u32 core;
	__u32 backend_id;
	char backend[KTALLY_BACKEND_NAME_SIZE];
	char name[KTALLY_JOB_NAME_SIZE];
	char comm[KTALLY_COMM_SIZE];
	struct ktally_value values[];
};

enum ktally_object_type {
	KTALLY_OBJECT_NAME = 1,		/* text: a backend or a unit, then a name */
	KTALLY_OBJECT_LABEL,		/* text: the label */
	KTALLY_OBJECT_ENTITY,
	KTALLY_OBJECT_EVENT_CLASS,	/* attribute: the label of its name */
	KTALLY_OBJECT_RELATIONSHIP,
};

/* Arm NN's numbers. */
enum ktally_relationship_kind {
	KTALLY_RETENTION_LINK,
	KTALLY_EXECUTION_LINK,
	KTALLY_DATA_LINK,
	KTALLY_LABEL_LINK,
};

/**
 * struct ktally_record_object - a name or a lasting part of a process's timeline
 * @head: no flags
 * @process: never reused while the module is loaded; the scope of @guid
 * @type: an enum ktally_object_type
 * @kind: a relationship's enum ktally_relationship_kind
 * @guid: its id; a name's is from 1 up, in a sequence of its own
 * @from: a relationship's head
 * @to: its tail
 * @attribute: its attribute
 * @text: strings closed by NULs, as the process wrote them; zeros fill the record
 */
struct ktally_record_object {
	struct ktally_record head;
	__u32 process;
	__u16 type;
	__u16 kind;
	__u64 guid;
	__u64 from;
	__u64 to;
	__u64 attribute;
	char text[];
};

/* The value of each type up to KTALLY_EVENT_TIMELINE is a time. */
enum ktally_event_type {
	KTALLY_EVENT_BEGIN = 1,
	KTALLY_EVENT_END,
	KTALLY_EVENT_INSTANT,
	KTALLY_EVENT_TIMELINE,		/* three operands: its guid, an entity, a class */
	KTALLY_EVENT_TAG,		/* the tag of the spans that begin from here on, or 0 */
	KTALLY_EVENT_MEASUREMENT,	/* the bits of a double, for the innermost open span */
	KTALLY_EVENT_JOB,		/* the id of a job that the innermost open span submits */
	KTALLY_EVENT_ENTITY,		/* a guid */
	KTALLY_EVENT_RELATIONSHIP,	/* a guid, a kind for a name, and three operands */
	KTALLY_EVENT_OPERAND,		/* belongs to the event before */
};

/**
 * struct ktally_event - what a thread did, in its own ring and in a capture
 * @value: as the type says
 * @name: the guid of a KTALLY_OBJECT_NAME, for begins, instants and measurements
 * @type: an enum ktally_event_type
 * @depth: spans that are open around it; a span's end has that of its begin
 */
struct ktally_event {
	__u64 value;
	__u32 name;
	__u16 type;
	__u16 depth;
};

#define KTALLY_EVENTS_LAST	(1 << 0)	/* the thread is gone; open spans were cut short */

/**
 * struct ktally_record_events - a run of one thread's events, whose times never fall
 * @head: its flags are KTALLY_EVENTS_*
 * @process: as in the objects that name these events, which come first
 * @thread: never reused while the module is loaded
 * @pid: in the reader's namespace, or 0
 * @tid: likewise
 * @position: how many events the thread had before these, so that a gap shows
 * @tag: the thread's tag before the first of them
 * @process_comm: closed by a NUL
 * @thread_comm: likewise
 * @events: as many as fill the record; only their times have been checked
 */
struct ktally_record_events {
	struct ktally_record head;
	__u32 process;
	__u32 thread;
	__s32 pid;
	__s32 tid;
	__u64 position;
	__u64 tag;
	char process_comm[KTALLY_COMM_SIZE];
	char thread_comm[KTALLY_COMM_SIZE];
	struct ktally_event events[];
};

#define KTALLY_FILE_MAGIC	"KTALLY\r\n"
#define KTALLY_FILE_VERSION	1

/**
 * struct ktally_file_header - starts a capture file; records follow
 * @magic: KTALLY_FILE_MAGIC without its NUL
 * @version: KTALLY_FILE_VERSION
 * @size: bytes before the first record
 */
struct ktally_file_header {
	char magic[8];
	__u32 version;
	__u32 size;
};

/*
 * Slabs: a process's counts. A slab has one row for each possible CPU and then
 * one shared row. A counter has the same slot in every row, and the process's
 * share is the sum of its cells. Only the process writes them.
 */

#define KTALLY_ROW_SHIFT	11
#define KTALLY_SLAB_SLOTS	128
#define KTALLY_MAX_SLABS	32

/**
 * struct ktally_slot - one counter's cells in one row
 * @rseq: added to by restartable sequences on the row's CPU; unused in the
 *	shared row
 * @atomic: added to atomically; in the shared row, a gauge's level or the base
 *	that setting a counter moves
 */
struct ktally_slot {
	__s64 rseq;
	__s64 atomic;
};

/* Rings. Positions count bytes from the start and never wrap. */

/**
 * struct ktally_ring_head - starts a ring's read-only mapping
 * @position: the end of the last whole record; load it with acquire
 * @oldest: where a flight recorder's records start, once @position is not 0
 */
struct ktally_ring_head {
	__u64 position;
	__u64 oldest;
};

/**
 * struct ktally_ring_cursor - starts a ring's writable mapping
 * @position: the first byte that the reader still needs; store it with release
 */
struct ktally_ring_cursor {
	__u64 position;
};

/**
 * struct ktally_trace_page - what the module tells a process that has spans
 * @listening: not 0 while a capture wants them
 */
struct ktally_trace_page {
	__u32 listening;
};

/**
 * struct ktally_thread_head - starts a thread's ring. Positions count events
 * @head: the end of the written events; the thread stores it with release
 * @lost: spans and instants that the thread had no room for
 * @padding: keeps @tail in a cache line of its own
 * @tail: the end of the drained events; the module stores it with release
 */
struct ktally_thread_head {
	__u32 head;
	__u32 lost;
	__u32 padding[30];
	__u32 tail;
};

/* Requests. Fields are input unless marked. */

/**
 * struct ktally_request - the head of every ioctl argument
 * @size: bytes in the whole argument as the caller knows it
 * @flags: defined by each request; unknown ones are refused
 * @why: 0, or KTALLY_WHY_SIZE bytes that receive the reason for a refusal, also
 *	when it is a backend's and the request succeeds
 */
struct ktally_request {
	__u32 size;
	__u32 flags;
	__u64 why;
};

#define KTALLY_INFO_ENABLED	(1 << 0)	/* captures can run */
#define KTALLY_INFO_PRIVILEGED	(1 << 1)	/* this descriptor sees everything */

/**
 * struct ktally_info - the argument of KTALLY_IOC_INFO; all output
 * @req: no flags
 * @cookie: tells this open file from every other
 * @generation: grows when the directory changes
 * @abi_version: KTALLY_ABI_VERSION
 * @state: KTALLY_INFO_*
 * @nr_cpus: per-CPU rows in a slab
 * @slab_size: bytes in a slab; slab N is mapped from offset N * @slab_size
 * @nr_counters: counters that this descriptor can see
 * @nr_groups: categories, devices and sets, by enum ktally_group_type
 */
struct ktally_info {
	struct ktally_request req;
	__u64 cookie;
	__u64 generation;
	__u32 abi_version;
	__u32 state;
	__u32 nr_cpus;
	__u32 slab_size;
	__u32 nr_counters;
	__u32 nr_groups[KTALLY_NR_GROUP_TYPES];
};

/**
 * struct ktally_define - the argument of KTALLY_IOC_DEFINE
 * @req: no flags; in a backend's table, KTALLY_COUNTER_POLLED or _PUSHED
 * @key: a string, or 0 to derive the key from the names
 * @category: a string
 * @device: a string or 0
 * @set: a string or 0
 * @name: a string
 * @units: a string or 0
 * @description: a string or 0
 * @kind: KTALLY_KIND_*
 * @interpolation: KTALLY_INTERPOLATION_*
 * @numerator: of the multiplier; 0 over 0 means 1
 * @denominator: of the multiplier; 0 means 1
 * @cores: instances; 0 means 1
 * @id: output: the id of the first instance
 */
struct ktally_define {
	struct ktally_request req;
	__u64 key;
	__u64 category;
	__u64 device;
	__u64 set;
	__u64 name;
	__u64 units;
	__u64 description;
	__u32 kind;
	__u32 interpolation;
	__s32 numerator;
	__u32 denominator;
	__u32 cores;
	__u32 id;
};

/**
 * struct ktally_define_group - the argument of KTALLY_IOC_DEFINE_GROUP
 * @req: no flags
 * @name: a string
 * @type: an enum ktally_group_type
 * @size: as in struct ktally_record_group
 */
struct ktally_define_group {
	struct ktally_request req;
	__u64 name;
	__u32 type;
	__u32 size;
};

/**
 * struct ktally_lookup - the argument of KTALLY_IOC_LOOKUP
 * @req: no flags
 * @key: a string, or 0 to look up @id
 * @record: KTALLY_MAX_RECORD_SIZE bytes that receive a counter record
 * @id: used when @key is 0
 * @reserved: zero
 */
struct ktally_lookup {
	struct ktally_request req;
	__u64 key;
	__u64 record;
	__u32 id;
	__u32 reserved;
};

/**
 * struct ktally_list - the argument of the requests that list records
 * @req: no flags
 * @buffer: receives whole records
 * @next: 0 at first; output: the value that continues the list
 * @size: bytes in @buffer, at least KTALLY_MAX_RECORD_SIZE
 * @used: output: bytes written, 0 at the end of the list
 */
struct ktally_list {
	struct ktally_request req;
	__u64 buffer;
	__u64 next;
	__u32 size;
	__u32 used;
};

/**
 * struct ktally_read - the argument of KTALLY_IOC_READ
 * @req: no flags
 * @values: an array of struct ktally_value: ids in, totals out; backends are
 *	polled first
 * @count: its length
 * @reserved: zero
 */
struct ktally_read {
	struct ktally_request req;
	__u64 values;
	__u32 count;
	__u32 reserved;
};

/**
 * struct ktally_join - the argument of KTALLY_IOC_JOIN
 * @req: no flags
 * @id: the first instance of a definition
 * @slot: its slot, counted across slabs; further cores take the next slots
 */
struct ktally_join {
	struct ktally_request req;
	__u32 id;
	__u32 slot;
};

/* Set the value in place of adding to it. */
#define KTALLY_UPDATE_SET	(1 << 0)
/*
 * Update the user's standing share, which outlives the process, in place of
 * this descriptor's. Setting a counter so makes its total the value.
 */
#define KTALLY_UPDATE_STANDING	(1 << 1)

/**
 * struct ktally_update - the argument of KTALLY_IOC_UPDATE
 * @req: its flags are KTALLY_UPDATE_*
 * @value: the amount or the value; output: the new value of this descriptor's
 *	share or, with KTALLY_UPDATE_STANDING, the new total
 * @id: the counter
 * @reserved: zero
 */
struct ktally_update {
	struct ktally_request req;
	__s64 value;
	__u32 id;
	__u32 reserved;
};

/**
 * struct ktally_prune - the argument of KTALLY_IOC_PRUNE
 * @req: no flags
 * @patterns: keys and prefixes that end in '*', each closed by a NUL
 * @patterns_size: bytes in @patterns
 * @pruned: output: counters removed
 * @in_use: output: matching counters that stay because they have a provider
 * @reserved: zero
 */
struct ktally_prune {
	struct ktally_request req;
	__u64 patterns;
	__u32 patterns_size;
	__u32 pruned;
	__u32 in_use;
	__u32 reserved;
};

#define KTALLY_CAPTURE_TREE	(1 << 0)	/* one process tree and the drivers */
#define KTALLY_CAPTURE_FLIGHT	(1 << 1)	/* keep the newest data; read once stopped */
#define KTALLY_CAPTURE_SPANS	(1 << 2)	/* spans, timelines and jobs too */

/**
 * struct ktally_create - the argument of KTALLY_IOC_CAPTURE
 * @req: its flags are KTALLY_CAPTURE_*
 * @ring_size: bytes, rounded up to a power of two that the module can map
 * @watermark: unread bytes that wake poll(); 0 or more than half means half
 * @pid: with KTALLY_CAPTURE_TREE, the tree's root in the caller's namespace
 * @reserved: zero
 */
struct ktally_create {
	struct ktally_request req;
	__u32 ring_size;
	__u32 watermark;
	__s32 pid;
	__u32 reserved;
};

/* Replace the counters that are also sampled at each job's begin and end. */
#define KTALLY_SELECT_PER_JOB	(1 << 0)

/**
 * struct ktally_select - the argument of KTALLY_IOC_SELECT
 * @req: its flags are KTALLY_SELECT_*
 * @period_ns: 0 keeps the period; output: the period in force
 * @patterns: as in struct ktally_prune; they replace the selection
 * @ids: an array of __u32 that receives the ids in force, or 0
 * @patterns_size: bytes in @patterns
 * @count: room in @ids; output: counters in force, which may be more
 * @refusal: output: the errno with which a backend refused to activate some of
 *	them, or 0; they stay selected, and stale
 * @reserved: zero
 */
struct ktally_select {
	struct ktally_request req;
	__u64 period_ns;
	__u64 patterns;
	__u64 ids;
	__u32 patterns_size;
	__u32 count;
	__s32 refusal;
	__u32 reserved;
};

enum ktally_capture_state {
	KTALLY_STATE_NEW,
	KTALLY_STATE_READY,
	KTALLY_STATE_RUNNING,
	KTALLY_STATE_STOPPED,
	KTALLY_NR_STATES
};

/**
 * struct ktally_status - the argument of KTALLY_IOC_STATUS; all output
 * @req: no flags
 * @loss: running totals
 * @period_ns: the period in force
 * @samples: whole samples written to the ring
 * @busy_ns: time spent taking samples
 * @state: an enum ktally_capture_state
 * @flags: KTALLY_CAPTURE_*
 * @nr_counters: counters in force
 * @ring_size: bytes of data in the ring
 * @cursor_size: the length of the writable mapping, at offset 0
 * @ring_offset: the offset of the read-only mapping
 * @ring_map_size: its length
 * @data_offset: where its data starts; the data is mapped twice in a row
 */
struct ktally_status {
	struct ktally_request req;
	struct ktally_loss loss;
	__u64 period_ns;
	__u64 samples;
	__u64 busy_ns;
	__u32 state;
	__u32 flags;
	__u32 nr_counters;
	__u32 ring_size;
	__u32 cursor_size;
	__u32 ring_offset;
	__u32 ring_map_size;
	__u32 data_offset;
};

#define KTALLY_MAX_BACKEND_COUNTERS 4096

/**
 * struct ktally_backend_entry - one counter in a backend's table
 * @local_id: the backend's own; further cores take the next ones
 * @bits: the width at which its readings wrap; 0 means 64
 * @define: its definition, with its own size; the id is not written
 */
struct ktally_backend_entry {
	__u32 local_id;
	__u32 bits;
	struct ktally_define define;
};

/* The backend speaks for the machine: its counters are a driver's, and public. Root only. */
#define KTALLY_BACKEND_SYSTEM	(1 << 0)

/**
 * struct ktally_backend_create - the argument of KTALLY_IOC_BACKEND
 * @req: its flags are KTALLY_BACKEND_*
 * @name: a string
 * @entries: an array of struct ktally_backend_entry
 * @groups: an array of struct ktally_define_group
 * @min_period_ns: it is polled no more often than this, or 0
 * @max_period_ns: and no less often while a counter is selected, or 0
 * @nr_entries: the length of @entries
 * @nr_groups: the length of @groups
 */
struct ktally_backend_create {
	struct ktally_request req;
	__u64 name;
	__u64 entries;
	__u64 groups;
	__u64 min_period_ns;
	__u64 max_period_ns;
	__u32 nr_entries;
	__u32 nr_groups;
};

enum ktally_call_type {
	KTALLY_CALL_NONE,
	KTALLY_CALL_ENABLE,
	KTALLY_CALL_ACTIVATE,
	KTALLY_CALL_REPORT,
	KTALLY_CALL_TIMELINE,
};

/* The backend is about to close: from now on it gets only its last calls. */
#define KTALLY_CALL_LEAVE	(1 << 0)

/**
 * struct ktally_call - the argument of KTALLY_IOC_NEXT_CALL
 * @req: its flag is KTALLY_CALL_LEAVE
 * @ids: room for all the backend's local ids; receives those to activate or report
 * @period_ns: output: the period to activate
 * @type: output: an enum ktally_call_type; the next request ends this call
 * @on: output: whether to enable or to disable
 * @count: room in @ids; output: how many were written
 * @refusal: 0, or the errno with which the last call, an activation, is refused
 */
struct ktally_call {
	struct ktally_request req;
	__u64 ids;
	__u64 period_ns;
	__u32 type;
	__u32 on;
	__u32 count;
	__s32 refusal;
};

/**
 * struct ktally_push - the argument of KTALLY_IOC_PUSH
 * @req: no flags
 * @time: when they were read; 0 means now
 * @values: an array of struct ktally_value with local ids
 * @count: its length
 * @reserved: zero
 */
struct ktally_push {
	struct ktally_request req;
	__u64 time;
	__u64 values;
	__u32 count;
	__u32 reserved;
};

#define KTALLY_QUERY_GLOBAL	(1 << 0)	/* look up the global id, not the local one */

/**
 * struct ktally_counter_status - one of a backend's counters
 * @period_ns: the period in force while it is enabled, else 0
 * @local_id: the backend's id for it
 * @global_id: the directory's
 * @enabled: 1 while it is activated
 * @reserved: zero
 */
struct ktally_counter_status {
	__u64 period_ns;
	__u32 local_id;
	__u32 global_id;
	__u32 enabled;
	__u32 reserved;
};

/**
 * struct ktally_query - the argument of KTALLY_IOC_QUERY
 * @req: its flags are KTALLY_QUERY_*
 * @status: one id in, everything out
 */
struct ktally_query {
	struct ktally_request req;
	struct ktally_counter_status status;
};

/**
 * struct ktally_active - the argument of KTALLY_IOC_ACTIVE
 * @req: no flags
 * @ids: receives the local ids that are activated
 * @count: room in @ids; output: how many there are, which may be more
 * @profiling: output: 1 while the service is enabled
 */
struct ktally_active {
	struct ktally_request req;
	__u64 ids;
	__u32 count;
	__u32 profiling;
};

/**
 * struct ktally_job_mark - the argument of KTALLY_IOC_JOB
 * @req: its flag is KTALLY_JOB_END
 * @name: a string
 * @id: as in struct ktally_record_job
 * @serial: likewise
 * @queued: likewise
 * @begun: likewise; output of a begin
 * @core: likewise
 * @tid: the thread of the caller's process that submitted it
 */
struct ktally_job_mark {
	struct ktally_request req;
	__u64 name;
	__u64 id;
	__u64 serial;
	__u64 queued;
	__u64 begun;
	__u32 core;
	__s32 tid;
};

#define KTALLY_TRACE_CYCLES	(1 << 0)	/* the caller can read the cycle counter */

/**
 * struct ktally_trace - the argument of KTALLY_IOC_TRACE; all output
 * @req: its flags are KTALLY_TRACE_*
 * @page_offset: where to map the struct ktally_trace_page, read-only
 * @page_size: the length of that mapping
 * @ring_map_size: the length of a thread's ring, mapped from offset 0 of its descriptor
 * @events_offset: where the events start in that
 * @nr_events: how many fit; a power of two
 * @cycles: 1 if times are the CPU's cycle counter, 0 if they are CLOCK_MONOTONIC
 */
struct ktally_trace {
	struct ktally_request req;
	__u32 page_offset;
	__u32 page_size;
	__u32 ring_map_size;
	__u32 events_offset;
	__u32 nr_events;
	__u32 cycles;
};

/* With KTALLY_IOC_DOORBELL: drain the caller's rings in this call, if that needs no waiting. */
#define KTALLY_DOORBELL_URGENT	(1 << 0)

/**
 * struct ktally_new_thread - the argument of KTALLY_IOC_THREAD
 * @req: no flags
 * @pid: 0 for a ring of the calling thread's, or a process whose events the caller
 *	relays: one of the same user, or any with CAP_PERFMON. Such a ring's times
 *	may go back to KTALLY_IOC_TRACE
 * @tid: a thread of @pid; readers get 0 if it has no such thread
 */
struct ktally_new_thread {
	struct ktally_request req;
	__s32 pid;
	__s32 tid;
};

#define KTALLY_MAX_OBJECT_SIZE	1024

/**
 * struct ktally_declare - the argument of KTALLY_IOC_DECLARE and KTALLY_IOC_FORGET
 * @req: no flags
 * @record: a struct ktally_record_object, whose time and process the module
 *	sets; 0 to forget
 * @owner: objects are forgotten by this number; those with 0 never are
 */
struct ktally_declare {
	struct ktally_request req;
	__u64 record;
	__u64 owner;
};

/* An argument carries its own size, so the numbers hold none. */
#define KTALLY_IOC_MAGIC	0xBB

/* On /dev/ktally. Those with no struct of their own take struct ktally_request. */
#define KTALLY_IOC_INFO		_IO(KTALLY_IOC_MAGIC, 0x00)
#define KTALLY_IOC_DEFINE	_IO(KTALLY_IOC_MAGIC, 0x01)
#define KTALLY_IOC_DEFINE_GROUP	_IO(KTALLY_IOC_MAGIC, 0x02)
#define KTALLY_IOC_LOOKUP	_IO(KTALLY_IOC_MAGIC, 0x03)
#define KTALLY_IOC_LIST		_IO(KTALLY_IOC_MAGIC, 0x04)	/* struct ktally_list */
#define KTALLY_IOC_LIST_GROUPS	_IO(KTALLY_IOC_MAGIC, 0x05)	/* struct ktally_list */
#define KTALLY_IOC_READ		_IO(KTALLY_IOC_MAGIC, 0x06)
#define KTALLY_IOC_JOIN		_IO(KTALLY_IOC_MAGIC, 0x07)
#define KTALLY_IOC_UPDATE	_IO(KTALLY_IOC_MAGIC, 0x08)
#define KTALLY_IOC_REOPEN	_IO(KTALLY_IOC_MAGIC, 0x09)	/* returns a descriptor */
#define KTALLY_IOC_CAPTURE	_IO(KTALLY_IOC_MAGIC, 0x0a)	/* returns a descriptor */
#define KTALLY_IOC_PRUNE	_IO(KTALLY_IOC_MAGIC, 0x0b)
#define KTALLY_IOC_ENABLE	_IO(KTALLY_IOC_MAGIC, 0x0c)
#define KTALLY_IOC_DISABLE	_IO(KTALLY_IOC_MAGIC, 0x0d)
#define KTALLY_IOC_RESET	_IO(KTALLY_IOC_MAGIC, 0x0e)
#define KTALLY_IOC_BACKEND	_IO(KTALLY_IOC_MAGIC, 0x0f)	/* returns a descriptor */
#define KTALLY_IOC_TRACE	_IO(KTALLY_IOC_MAGIC, 0x10)
#define KTALLY_IOC_THREAD	_IO(KTALLY_IOC_MAGIC, 0x11)	/* returns a descriptor */
#define KTALLY_IOC_DOORBELL	_IO(KTALLY_IOC_MAGIC, 0x12)
#define KTALLY_IOC_DECLARE	_IO(KTALLY_IOC_MAGIC, 0x13)
#define KTALLY_IOC_FORGET	_IO(KTALLY_IOC_MAGIC, 0x14)
#define KTALLY_IOC_LIST_PROVIDERS _IO(KTALLY_IOC_MAGIC, 0x15)	/* struct ktally_list */

/* On a capture's descriptor. */
#define KTALLY_IOC_SELECT	_IO(KTALLY_IOC_MAGIC, 0x40)
#define KTALLY_IOC_START	_IO(KTALLY_IOC_MAGIC, 0x41)
#define KTALLY_IOC_STOP		_IO(KTALLY_IOC_MAGIC, 0x42)
#define KTALLY_IOC_STATUS	_IO(KTALLY_IOC_MAGIC, 0x43)
#define KTALLY_IOC_DESCRIBE	_IO(KTALLY_IOC_MAGIC, 0x44)	/* struct ktally_list */

/* On a backend's descriptor. */
#define KTALLY_IOC_NEXT_CALL	_IO(KTALLY_IOC_MAGIC, 0x80)
#define KTALLY_IOC_PUSH		_IO(KTALLY_IOC_MAGIC, 0x81)
#define KTALLY_IOC_QUERY	_IO(KTALLY_IOC_MAGIC, 0x82)
#define KTALLY_IOC_ACTIVE	_IO(KTALLY_IOC_MAGIC, 0x83)
#define KTALLY_IOC_JOB		_IO(KTALLY_IOC_MAGIC, 0x84)

#endif /* _UAPI_LINUX_KTALLY_H */
