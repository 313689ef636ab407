/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KTALLY_BACKEND_FILE_H
#define KTALLY_BACKEND_FILE_H

#include "scope.h"

int ktally_backend_file_create(const struct ktally_scope *opener,
			       const struct ktally_backend_create *create, char *why);

/* table.c. Whether or not copying succeeds, freeing follows. */
int ktally_table_from_user(struct ktally_backend_info *info,
			   const struct ktally_backend_create *create, char *why);
void ktally_table_free(struct ktally_backend_info *info);

#endif
