// SPDX-License-Identifier: MIT
#include <stdlib.h>

#include "listing.h"
#include "request.h"

struct ktally_listing *ktally_listing_new(int fd, unsigned int number)
{
	struct ktally_listing *listing = calloc(1, sizeof(*listing));

	if (!listing) {
		ktally_fail_errno("make room for a list");
		return NULL;
	}
	listing->fd = fd;
	listing->number = number;
	listing->request.buffer = (uintptr_t)listing->batch;
	listing->request.size = sizeof(listing->batch);
	return listing;
}

int ktally_listing_next(struct ktally_listing *listing, const struct ktally_record **record)
{
	if (listing->offset == listing->request.used) {
		if (ktally_request(listing->fd, listing->number, &listing->request.req,
				   sizeof(listing->request)))
			return -1;
		listing->offset = 0;
		if (!listing->request.used)
			return 0;
	}
	*record = (const void *)((const char *)listing->batch + listing->offset);
	listing->offset += (*record)->size;
	return 1;
}
