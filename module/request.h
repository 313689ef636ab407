/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KTALLY_REQUEST_H
#define KTALLY_REQUEST_H

#include <linux/fs.h>

#include "core.h"

/* The kernel's copy of an argument, zero past the size that the caller gave. */
union ktally_argument {
	struct ktally_request req;
	struct ktally_info info;
	struct ktally_define define;
	struct ktally_define_group group;
	struct ktally_lookup lookup;
	struct ktally_list list;
	struct ktally_read read;
	struct ktally_join join;
	struct ktally_update update;
	struct ktally_prune prune;
	struct ktally_create create;
	struct ktally_select select;
	struct ktally_status status;
	struct ktally_backend_create backend;
	struct ktally_call call;
	struct ktally_push push;
	struct ktally_query query;
	struct ktally_active active;
	struct ktally_job_mark job;
	struct ktally_trace trace;
	struct ktally_new_thread thread;
	struct ktally_declare declare;
};

struct ktally_command {
	int (*run)(struct file *file, union ktally_argument *arg, char *why);
	unsigned int number;
	u32 flags;	/* those that it knows */
	u16 size;
	u16 reserved;	/* the offset of a __u32 that must be zero, or 0 */
	bool answers;	/* the argument is copied back */
	bool locked;	/* runs under ktally_lock, and so touches no user memory */
	bool admin;
};

#define KTALLY_COMMAND(name, handler, type, ...) \
	{ .number = KTALLY_IOC_##name, .run = (handler), .size = sizeof(struct type), __VA_ARGS__ }
#define KTALLY_RESERVED(type) .reserved = offsetof(struct type, reserved)

/* Write the first record from position *@next on and step past it. Return its size, or 0. */
typedef size_t (*ktally_encode_fn)(struct file *file, u64 *next, void *record);

long ktally_request_run(struct file *file, unsigned int number, unsigned long address,
			const struct ktally_command *commands, size_t count);
int ktally_request_list(struct file *file, struct ktally_list *list, ktally_encode_fn encode,
			char *why);
bool ktally_request_is_admin(struct file *file);
int ktally_request_check_admin(struct file *file, char *why);
void *ktally_request_array(u64 address, size_t size);
char *ktally_request_string(u64 address, char *why);
int ktally_request_info(struct ktally_counter_info *info, const struct ktally_define *define,
			char *why);
void ktally_request_free_info(const struct ktally_counter_info *info);

#endif
