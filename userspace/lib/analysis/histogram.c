// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>

#include "decoder.h"
#include "histogram.h"

/* The values of the first two runs of steps have a bucket each. */
static unsigned int bucket_of(uint64_t value, unsigned int step_bits)
{
	unsigned int shift = 63 - step_bits - __builtin_clzll(value | 1 << step_bits);

	return (shift << step_bits) + (value >> shift);
}

static uint64_t middle_of(unsigned int bucket, unsigned int step_bits)
{
	unsigned int shift = (bucket >> step_bits ?: 1) - 1;

	return ((uint64_t)(bucket - (shift << step_bits)) << shift) + (1ULL << shift) / 2;
}

static int widen(struct ktally_histogram *histogram, unsigned int bucket, unsigned int nr_planes)
{
	const struct ktally_histogram old = *histogram;
	size_t steps = 1 << old.step_bits, first = bucket - bucket % steps, end = first + steps;
	uint8_t *planes;

	if (old.planes) {
		first = earlier(first, old.first);
		end = later(end, old.first + old.nr_buckets);
	}
	planes = calloc(nr_planes, end - first);
	if (!planes)
		return -1;
	for (size_t i = 0; old.planes && i < old.nr_planes; i++)
		memcpy(planes + i * (end - first) + (old.first - first),
		       old.planes + i * old.nr_buckets, old.nr_buckets);
	free(old.planes);
	*histogram = (struct ktally_histogram){
		planes, first, end - first, nr_planes, old.step_bits
	};
	return 0;
}

int ktally_histogram_add(struct ktally_histogram *histogram, uint64_t value)
{
	unsigned int bucket = bucket_of(value, histogram->step_bits);

	if (bucket - histogram->first >= histogram->nr_buckets &&
	    widen(histogram, bucket, histogram->nr_planes ?: 1))
		return -1;
	for (unsigned int plane = 0;; plane++) {
		if (plane == histogram->nr_planes && widen(histogram, bucket, plane + 1))
			return -1;
		if (++histogram->planes[plane * histogram->nr_buckets + bucket - histogram->first])
			return 0;
	}
}

uint64_t ktally_histogram_at(const struct ktally_histogram *histogram, uint64_t rank)
{
	unsigned int i = 0;

	for (uint64_t seen = 0; i < histogram->nr_buckets; i++) {
		for (unsigned int plane = 0; plane < histogram->nr_planes; plane++)
			seen += (uint64_t)histogram->planes[plane * histogram->nr_buckets + i] <<
				8 * plane;
		if (seen >= rank)
			break;
	}
	return middle_of(histogram->first + i, histogram->step_bits);
}
