// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>

#include <analysis/decode/decoder.h>
#include <analysis/stats/histogram.h>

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
	planes = calloc(nr_planes, (end - first) / 2);
	if (!planes)
		return -1;
	for (size_t i = 0; old.planes && i < old.nr_planes; i++)
		memcpy(planes + (i * (end - first) + (old.first - first)) / 2,
		       old.planes + i * old.nr_buckets / 2, old.nr_buckets / 2);
	free(old.planes);
	*histogram = (struct ktally_histogram){
		planes, first, end - first, nr_planes, old.step_bits
	};
	return 0;
}

/* Has the bucket's digit in its low half if @bucket is even. */
static uint8_t *pair_of(const struct ktally_histogram *histogram, unsigned int plane,
			unsigned int bucket)
{
	return &histogram->planes[(plane * histogram->nr_buckets + bucket - histogram->first) / 2];
}

int ktally_histogram_add(struct ktally_histogram *histogram, uint64_t value)
{
	unsigned int bucket = bucket_of(value, histogram->step_bits), shift = bucket % 2 * 4;
	uint8_t *pair;

	if (bucket - histogram->first >= histogram->nr_buckets &&
	    widen(histogram, bucket, histogram->nr_planes ?: 1))
		return -1;
	for (unsigned int plane = 0;; plane++) {
		if (plane == histogram->nr_planes && widen(histogram, bucket, plane + 1))
			return -1;
		pair = pair_of(histogram, plane, bucket);
		if ((*pair >> shift & 0xf) != 0xf) {
			*pair += 1 << shift;
			return 0;
		}
		*pair -= 0xf << shift;
	}
}

uint64_t ktally_histogram_at(const struct ktally_histogram *histogram, uint64_t rank)
{
	unsigned int bucket = histogram->first, end = bucket + histogram->nr_buckets;

	for (uint64_t seen = 0; bucket < end; bucket++) {
		for (unsigned int plane = 0; plane < histogram->nr_planes; plane++)
			seen += (*pair_of(histogram, plane, bucket) >> bucket % 2 * 4 & 0xfULL) <<
				4 * plane;
		if (seen >= rank)
			break;
	}
	return middle_of(bucket, histogram->step_bits);
}
