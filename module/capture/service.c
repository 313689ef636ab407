// SPDX-License-Identifier: GPL-2.0
/* Root's switches for the service as a whole. */
#include "capture.h"

/* Return with ktally_lock held. */
static void end_captures_and_lock(enum ktally_stop_reason reason)
{
	struct ktally_capture *capture;

	ktally_for_each_capture(capture)
		ktally_capture_flush(capture);
	mutex_lock(&ktally_lock);
	ktally_for_each_capture(capture)
		if (capture->state != KTALLY_STATE_STOPPED)
			ktally_capture_end(capture, reason);
}

/* Providers go on counting, so nothing is missing once it is enabled again. */
void ktally_service_enable(bool enable)
{
	if (enable)
		mutex_lock(&ktally_lock);
	else
		end_captures_and_lock(KTALLY_STOP_DISABLED);
	WRITE_ONCE(ktally_enabled, enable);
	ktally_capture_notify(KTALLY_CAPTURES_CHANGED, NULL);
	mutex_unlock(&ktally_lock);
}

void ktally_service_reset(void)
{
	struct ktally_instance *instance;
	unsigned long id = 0;
	u32 pruned, in_use;

	/* Captures end first, so that none sees a total fall. */
	end_captures_and_lock(KTALLY_STOP_RESET);
	ktally_directory_prune(NULL, NULL, &pruned, &in_use);
	while ((instance = ktally_directory_next(&id, &ktally_everyone)))
		ktally_counter_reset(instance);
	mutex_unlock(&ktally_lock);
	ktally_files_wait(ktally_files_ticket());
}
