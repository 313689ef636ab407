/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KTALLY_WATCH_H
#define KTALLY_WATCH_H

#include "definition.h"

struct ktally_capture;
struct ktally_provider;

void ktally_watch_add(struct ktally_capture *capture);
void ktally_watch_remove(struct ktally_capture *capture);
void ktally_watch_end_all(enum ktally_stop_reason reason);

void ktally_watch_definition(struct ktally_definition *definition);
void ktally_watch_provider(struct ktally_provider *provider);
void ktally_watch_departure(struct ktally_provider *provider);
void ktally_watch_standing(const struct ktally_instance *instance, kuid_t uid, s64 amount,
			   s64 standing);

#endif
