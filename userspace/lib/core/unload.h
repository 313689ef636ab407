/* SPDX-License-Identifier: MIT */
#ifndef KTALLY_LIB_UNLOAD_H
#define KTALLY_LIB_UNLOAD_H

#include <stdbool.h>

/* The priorities of the destructors that give things back. They run after a plug-in's own. */
#define KTALLY_UNLOAD_TRACER	102
#define KTALLY_UNLOAD_PROVIDER	101

#pragma GCC visibility push(hidden)

/* False if we are linked into a plug-in, which dlclose() can take away. */
bool ktally_stays_loaded(void);

/* Call under the provider's lock, before taking anything that is to be given back. */
void ktally_unload_watch(void);

/*
 * For those destructors: whether dlclose() runs them, and not exit(). A library that used
 * us before main() also gets true from exit(), so other threads must survive what follows.
 */
bool ktally_is_unloading(void);

#pragma GCC visibility pop

#endif
