/* SPDX-License-Identifier: MIT */
#ifndef KTALLY_LIB_RSEQ_H
#define KTALLY_LIB_RSEQ_H

#include <stdbool.h>
#include <stddef.h>

#define KTALLY_WEAK __attribute__((weak))

/* Only glibc 2.35 and later has these. */
extern const ptrdiff_t __rseq_offset KTALLY_WEAK;
extern const unsigned int __rseq_size KTALLY_WEAK;

#pragma GCC visibility push(hidden)

/* Call once first. Return true if every thread's area is at *@offset from its thread pointer. */
bool ktally_rseq_init(ptrdiff_t *offset);

/* Find this thread's area, registering one if need be. Safe in a signal handler. */
bool ktally_rseq_area(ptrdiff_t *offset);

#pragma GCC visibility pop

#endif
