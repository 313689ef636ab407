// SPDX-License-Identifier: GPL-2.0
/* A plug-in that counts and traces, for a program to load and unload. */
#include <ktally.h>

void plugin_work(void);

static bool has_worked;

static struct ktally_counter *counter(const char *name, enum ktally_kind kind)
{
	return ktally_counter_register(&(struct ktally_counter_info){
		.category = "test", .name = name, .kind = kind
	});
}

void plugin_work(void)
{
	KTALLY_SPAN("plugin", "work");

	__atomic_store_n(&has_worked, true, __ATOMIC_RELAXED);
	ktally_inc(counter("work", KTALLY_COUNTER));
	ktally_set(counter("level", KTALLY_GAUGE), 1);
}

__attribute__((destructor)) static void say_goodbye(void)
{
	if (!has_worked)
		return;
	ktally_inc(counter("goodbyes", KTALLY_COUNTER));
	ktally_instant("plugin", "goodbye");
}
