/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KTALLY_CPU_VIEW_H
#define KTALLY_CPU_VIEW_H

#include "counter.h"

struct ktally_view;

/* The part of a view that lets it be read a CPU at a time. It has the view's two copies. */
struct ktally_cpu_view {
	struct ktally_rows __rcu *rows;
	s64 settled[][2];
};

/* Preemption is off. It is safe in NMI. */
s64 ktally_cpu_view_read(const struct ktally_view *view, unsigned int cpu);

/* The rest need ktally_lock. */
int ktally_cpu_view_create(struct ktally_view *view);
void ktally_cpu_view_destroy(struct ktally_cpu_view *by_cpu);
int ktally_cpu_view_make_room(struct ktally_cpu_view *by_cpu);
void ktally_cpu_view_add(struct ktally_cpu_view *by_cpu, const struct ktally_share *share);
void ktally_cpu_view_settle(struct ktally_cpu_view *by_cpu, const struct ktally_share *share);
void ktally_cpu_view_update_second_copy(struct ktally_cpu_view *by_cpu);

#endif
