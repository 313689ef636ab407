/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KTALLY_CAPTURE_H
#define KTALLY_CAPTURE_H

#include "flight.h"
#include "seen.h"
#include "selection.h"
#include "stream.h"
#include "ticker.h"

/* Lives as long as its file. Until it stops it is live: it watches providers. */
struct ktally_capture {
	struct ktally_ticker ticker;
	struct ktally_selection selection;
	struct ktally_stream stream;
	enum ktally_capture_state state;	/* poll() reads it without the lock */
	u64 started_at;
	bool stopping;				/* it is collecting its last spans */
	struct list_head node;			/* in ktally_captures */
	struct list_head running;		/* among the running ones, under RCU */
	bool was_fed;				/* backends may be at it until ... */
	unsigned long fed_until;		/* ... this grace period ends */
	struct pid_namespace *pid_ns;
	struct mem_cgroup *memcg;		/* pays for what other processes make it keep */
	struct ktally_seen seen;
	struct ktally_flight flight;
	struct delayed_work prune_work;
};

/* What a capture counts once for each process or thread. */
enum ktally_counted {
	KTALLY_PROCESS_LEFT_OUT,
	KTALLY_THREAD_LEFT_OUT,
	KTALLY_NAMES_LEFT_OUT,
	KTALLY_PROCESS_CONNECTED,
};

static inline bool ktally_capture_watches(const struct ktally_capture *capture,
					  const struct ktally_provider *provider)
{
	return test_bit(capture->selection.scope.watcher, provider->watchers);
}

bool ktally_capture_tick(struct ktally_ticker *ticker, u64 now, u32 lines);
void ktally_capture_prune_in_worker(struct work_struct *work);

/* These two take ktally_lock; the rest need it. */
struct ktally_capture *ktally_capture_create(const struct ktally_scope *scope,
					     const struct ktally_create *create, char *why);
void ktally_capture_destroy(struct ktally_capture *capture);

int ktally_capture_select(struct ktally_capture *capture, enum ktally_pattern_set set,
			  struct ktally_patterns *patterns, u64 period_ns, char *why);
int ktally_capture_start(struct ktally_capture *capture, char *why);
int ktally_capture_stop(struct ktally_capture *capture, char *why);
void ktally_capture_end(struct ktally_capture *capture, enum ktally_stop_reason reason);
void ktally_capture_add_definition(struct ktally_capture *capture,
				   struct ktally_definition *definition);
void ktally_capture_prune(struct ktally_capture *capture, struct ktally_definition *definition);
void ktally_capture_count_task(struct ktally_capture *capture, enum ktally_counted what,
			       struct pid *pid);
void ktally_capture_leave_out_counter(struct ktally_capture *capture, const char *key);
void ktally_capture_flush(struct ktally_capture *capture);
void ktally_capture_status(struct ktally_capture *capture, struct ktally_status *status);
size_t ktally_capture_describe(struct ktally_capture *capture, u64 *next, void *record);

#endif
