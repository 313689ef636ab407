/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KTALLY_SERVICE_H
#define KTALLY_SERVICE_H

#include "core.h"

bool ktally_service_enabled(void);
int ktally_service_check(char *why);
void ktally_service_enable(bool enable);
void ktally_service_reset(void);

#endif
