// SPDX-License-Identifier: MIT
/* Telling dlclose(), after which nothing counts, from exit(), during which anything may. */
#include <link.h>
#include <stdlib.h>

#include "core.h"

/* A static program lacks it. */
extern ElfW(Dyn) _DYNAMIC[] __attribute__((weak));

static bool watching, exiting, unloading;

bool ktally_stays_loaded(void)
{
	const __typeof__(_DYNAMIC[0]) *entry;

	for (entry = _DYNAMIC; entry && entry->d_tag != DT_NULL; entry++)
		if (entry->d_tag == DT_DEBUG ||
		    (entry->d_tag == DT_FLAGS_1 && (entry->d_un.d_val & DF_1_NODELETE)))
			return true;
	return !_DYNAMIC;
}

static void note_exit(void)
{
	exiting = true;
}

/* Call under the connection's lock, before taking anything that is to be given back. */
void ktally_unload_watch(void)
{
	if (!watching && !ktally_stays_loaded() && atexit(note_exit))
		exiting = true;
	watching = true;
}

/* exit() calls the handler before this, and dlclose() calls it afterwards. */
__attribute__((destructor)) static void note_unload(void)
{
	unloading = !exiting && !ktally_stays_loaded();
	/* A handler that a later destructor added would outlive our code. */
	watching = true;
}

bool ktally_is_unloading(void)
{
	return unloading;
}
