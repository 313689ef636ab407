/* SPDX-License-Identifier: MIT */
#ifndef KTALLY_LIB_REQUEST_H
#define KTALLY_LIB_REQUEST_H

#include <stddef.h>
#include <stdint.h>

#include <ktally.h>
#include <linux/ktally.h>

#include "error.h"

#pragma GCC visibility push(hidden)

/* @req starts an argument of @size bytes. */
int ktally_request(int fd, unsigned int number, struct ktally_request *req, size_t size);
int ktally_request_bare(int fd, unsigned int number);

struct ktally_define ktally_define_request(const struct ktally_counter_info *info);

/* Join @patterns into the form that requests take, in memory to free(). */
char *ktally_pack_patterns(const char *const *patterns, size_t count, uint32_t *size);

#pragma GCC visibility pop

#endif
