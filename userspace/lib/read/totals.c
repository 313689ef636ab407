// SPDX-License-Identifier: MIT
/* Reading totals without a capture. */
#include <stdlib.h>

#include <lib/core/core.h>

int ktally_read_totals(int fd, struct ktally_value *values, uint32_t count)
{
	struct ktally_read request = { .values = (uintptr_t)values, .count = count };

	return ktally_request(fd, KTALLY_IOC_READ, &request.req, sizeof(request));
}

int ktally_cursor_init(struct ktally_cursor *cursor, int fd, const char *key)
{
	struct ktally_entry *entry = ktally_lookup(fd, key);

	if (!entry)
		return -1;
	*cursor = (struct ktally_cursor){ fd, { .id = entry->id } };
	free(entry);
	/* A look-up polls no backend, so its value would put old counts into the first delta. */
	return ktally_read_totals(fd, &cursor->last, 1);
}

int ktally_cursor_delta(struct ktally_cursor *cursor, int64_t *delta)
{
	const uint32_t never_read = KTALLY_VALUE_ABSENT | KTALLY_VALUE_STALE;
	struct ktally_value now = cursor->last;

	if (ktally_read_totals(cursor->fd, &now, 1))
		return -1;
	/* The module has given the reason. */
	if (now.flags & KTALLY_VALUE_WRAPPED) {
		errno = EOVERFLOW;
		return -1;
	}
	/* A backend's first reading holds all that it counted before, so that is only the base. */
	if ((cursor->last.flags & never_read) == never_read)
		cursor->last = now;
	*delta = (int64_t)((uint64_t)now.value - (uint64_t)cursor->last.value);
	cursor->last = now;
	return 0;
}
