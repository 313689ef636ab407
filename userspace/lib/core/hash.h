/* SPDX-License-Identifier: MIT */
#ifndef KTALLY_LIB_HASH_H
#define KTALLY_LIB_HASH_H

#include <stddef.h>
#include <stdint.h>

/* MurmurHash64A with the seed of libstdc++, whose std::hash gives Arm NN its static ids. */
uint64_t ktally_hash(const char *text, size_t size);

#endif
