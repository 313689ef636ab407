/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KTALLY_ALIAS_H
#define KTALLY_ALIAS_H

#include "definition.h"

void ktally_aliases_add(struct ktally_definition *definition);
void ktally_aliases_remove(struct ktally_definition *definition);

#endif
