/* SPDX-License-Identifier: GPL-2.0 */
/* The counts of a capture's losses, by the names that reports and exports give them. */
#ifndef CLI_CAPTURE_LOSS_H
#define CLI_CAPTURE_LOSS_H

#include <ktally/decoder.h>

struct loss_field {
	const char *name;
	size_t offset;
	bool is_cause;
};

/* A field with no name closes the array. */
extern const struct loss_field loss_fields[];

static inline uint64_t loss_count(const struct ktally_losses *loss, const struct loss_field *field)
{
	return *(const __u64 *)((const char *)loss + field->offset);
}

/* Adds each count of @loss to @to, or subtracts it if @sign is -1. */
void loss_add(struct ktally_losses *to, const struct ktally_losses *loss, int sign);

#endif /* CLI_CAPTURE_LOSS_H */
