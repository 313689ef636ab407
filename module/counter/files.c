// SPDX-License-Identifier: GPL-2.0
/*
 * The worker that keeps counters' files in sysfs and debugfs up to date. Making a file holds
 * its folder's lock across allocations, so a throttled process must not do that itself.
 */
#include "counter.h"

static DEFINE_SPINLOCK(queue_lock);	/* guards the queue and @last_queued */
static LIST_HEAD(queue);		/* in order, so a key's old files go before its new ones */
static unsigned long last_queued, last_done;
static DECLARE_WAIT_QUEUE_HEAD(done_wait);

static struct ktally_definition *dequeue_definition(unsigned long *ticket)
{
	struct ktally_definition *definition;

	spin_lock(&queue_lock);
	definition = list_first_entry_or_null(&queue, struct ktally_definition, files_node);
	if (definition) {
		list_del_init(&definition->files_node);
		*ticket = definition->files_ticket;
	}
	spin_unlock(&queue_lock);
	return definition;
}

static void update_queued_files(struct work_struct *work)
{
	struct ktally_definition *definition;
	unsigned long ticket;

	while ((definition = dequeue_definition(&ticket))) {
		ktally_counter_notify(KTALLY_UPDATE_FILES, definition);
		ktally_definition_put(definition);
		WRITE_ONCE(last_done, ticket);
		/* Waiters that are far behind would only go back to sleep. */
		if (!(ticket % 64))
			wake_up_all(&done_wait);
		cond_resched();
	}
	wake_up_all(&done_wait);
}

static DECLARE_DELAYED_WORK(files_work, update_queued_files);

/* The delay lets one run serve all the counters that a program defines as it starts. */
void ktally_files_update(struct ktally_definition *definition)
{
	spin_lock(&queue_lock);
	if (list_empty(&definition->files_node)) {
		kref_get(&definition->ref);
		WRITE_ONCE(last_queued, last_queued + 1);
		definition->files_ticket = last_queued;
		list_add_tail(&definition->files_node, &queue);
	}
	spin_unlock(&queue_lock);
	queue_delayed_work(ktally_wq, &files_work, 1);
}

/* This stands for every update so far. */
unsigned long ktally_files_ticket(void)
{
	return READ_ONCE(last_queued);
}

static bool is_done(unsigned long ticket)
{
	return (long)(READ_ONCE(last_done) - ticket) >= 0;
}

void ktally_files_wait(unsigned long ticket)
{
	if (is_done(ticket))
		return;
	mod_delayed_work(ktally_wq, &files_work, 0);
	wait_event(done_wait, is_done(ticket));
}

void ktally_files_exit(void)
{
	flush_delayed_work(&files_work);
}
