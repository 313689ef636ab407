// SPDX-License-Identifier: MIT
/* Going through the records of the requests that list. */
#include <stdlib.h>

#include "read.h"

struct ktally_listing *ktally_listing_new(int fd, unsigned int number)
{
	struct ktally_listing *listing = ktally_allocate(1, sizeof(*listing));

	if (!listing)
		return NULL;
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

/* Which one it is goes by the request. */
union visitor {
	int (*entry)(const struct ktally_entry *entry, void *context);
	int (*group)(const struct ktally_record_group *group, void *context);
	int (*provider)(const struct ktally_record_provider *record, void *context);
};

static int deliver(unsigned int number, const struct ktally_record *record, union visitor visitor,
		   void *context)
{
	struct ktally_entry entry;

	if (number == KTALLY_IOC_LIST_GROUPS)
		return visitor.group((const void *)record, context);
	if (number == KTALLY_IOC_LIST_PROVIDERS)
		return visitor.provider((const void *)record, context);
	return ktally_entry_decode(record, &entry) ?: visitor.entry(&entry, context);
}

static int visit_all(int fd, unsigned int number, union visitor visitor, void *context)
{
	struct ktally_listing *listing = ktally_listing_new(fd, number);
	const struct ktally_record *record;
	int ret = listing ? 0 : -1;

	while (!ret && (ret = ktally_listing_next(listing, &record)) > 0)
		ret = deliver(number, record, visitor, context);
	free(listing);
	return ret;
}

int ktally_list(int fd, int (*visit)(const struct ktally_entry *entry, void *context),
		void *context)
{
	return visit_all(fd, KTALLY_IOC_LIST, (union visitor){ .entry = visit }, context);
}

int ktally_list_groups(int fd,
		       int (*visit)(const struct ktally_record_group *group, void *context),
		       void *context)
{
	return visit_all(fd, KTALLY_IOC_LIST_GROUPS, (union visitor){ .group = visit }, context);
}

int ktally_list_providers(int fd,
			  int (*visit)(const struct ktally_record_provider *record, void *context),
			  void *context)
{
	return visit_all(fd, KTALLY_IOC_LIST_PROVIDERS, (union visitor){ .provider = visit },
			 context);
}
