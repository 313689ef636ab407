/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KTALLY_DEBUGFS_H
#define KTALLY_DEBUGFS_H

#include "definition.h"

void ktally_debugfs_init(void);
void ktally_debugfs_exit(void);
void ktally_debugfs_add(struct ktally_definition *definition);
void ktally_debugfs_remove(struct ktally_definition *definition);

#endif
