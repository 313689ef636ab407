// SPDX-License-Identifier: MIT
#include <endian.h>
#include <string.h>

#include "hash.h"

/* From 1 to 7 bytes as a little-endian number. The loads overlap, to save a loop. */
static uint64_t load_short(const char *text, size_t size)
{
	const unsigned char *bytes = (const unsigned char *)text;
	uint32_t low, high;

	if (size < sizeof(low))
		return bytes[0] | bytes[size / 2] << size / 2 * 8 |
		       bytes[size - 1] << (size - 1) * 8;
	memcpy(&low, text, sizeof(low));
	memcpy(&high, text + size - sizeof(high), sizeof(high));
	return le32toh(low) | (uint64_t)le32toh(high) << (size - sizeof(high)) * 8;
}

uint64_t ktally_hash(const char *text, size_t size)
{
	const uint64_t multiplier = 0xc6a4a7935bd1e995ULL;
	uint64_t hash = 0xc70f6907 ^ (size * multiplier), word;

	for (; size >= sizeof(word); size -= sizeof(word), text += sizeof(word)) {
		memcpy(&word, text, sizeof(word));
		word *= multiplier;
		hash = (hash ^ (word ^ word >> 47) * multiplier) * multiplier;
	}
	if (size)
		hash = (hash ^ load_short(text, size)) * multiplier;
	hash = (hash ^ hash >> 47) * multiplier;
	return hash ^ hash >> 47;
}
