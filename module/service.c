// SPDX-License-Identifier: GPL-2.0
/* Root's switches for the service as a whole. */
#include "backend.h"
#include "counter.h"
#include "directory.h"
#include "service.h"
#include "tracer.h"
#include "watch.h"

static bool enabled = true;

bool ktally_service_enabled(void)
{
	lockdep_assert_held(&ktally_lock);
	return enabled;
}

int ktally_service_check(char *why)
{
	if (ktally_service_enabled())
		return 0;
	return ktally_refuse(why, ESHUTDOWN, "ktally is disabled; root can run \"ktally enable\"");
}

/* Providers go on counting, so nothing is missing once it is enabled again. */
void ktally_service_enable(bool enable)
{
	lockdep_assert_held(&ktally_lock);
	if (!enable)
		ktally_tracers_flush(NULL);
	enabled = enable;
	if (!enable)
		ktally_watch_end_all(KTALLY_STOP_DISABLED);
	ktally_backends_update();
}

void ktally_service_reset(void)
{
	struct ktally_instance *instance;
	unsigned long id = 0;
	u32 pruned, in_use;

	ktally_tracers_flush(NULL);
	/* Captures end first, so that none sees a total fall. */
	ktally_watch_end_all(KTALLY_STOP_RESET);
	ktally_directory_prune(NULL, NULL, &pruned, &in_use);
	while ((instance = ktally_directory_next(&id, &ktally_everyone)))
		ktally_counter_reset(instance);
}
