/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KTALLY_PAGES_H
#define KTALLY_PAGES_H

#include <linux/mm_types.h>

/* Zeroed memory, charged to the caller's cgroup, that a process can map. */
struct ktally_pages {
	void *addr;
	unsigned long pgoff;		/* of its first page, in the file that maps it */
	unsigned long nr_owned;
	unsigned long nr_mapped;	/* the owned pages, then the mirrored ones again */
	struct page *pages[];
};

struct ktally_pages *ktally_pages_alloc(unsigned long pgoff, unsigned long count,
					unsigned long mirrored);
void ktally_pages_free(struct ktally_pages *area);
int ktally_pages_mmap(struct ktally_pages *area, struct vm_area_struct *vma, bool writable);

#endif
