/* SPDX-License-Identifier: MIT */
#ifndef KTALLY_LIB_ERROR_H
#define KTALLY_LIB_ERROR_H

#include <errno.h>

/* This thread's ktally_error(), of KTALLY_WHY_SIZE bytes. */
__attribute__((visibility("hidden"))) char *ktally_why(void);

/* These two set errno and the reason, and return -1. libktally-analysis calls them too. */
int ktally_fail(int error, const char *format, ...) __attribute__((format(printf, 2, 3)));
int ktally_fail_errno(const char *doing);

#endif
