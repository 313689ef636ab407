// SPDX-License-Identifier: MIT
/* A program's capture of its own spans. */
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include <ktally/profile.h>

#include "request.h"

/* No counter is selected. Ticks only drain the threads' rings, as their doorbells do too. */
#define PERIOD_NS 100000000

struct ktally_profile {
	pid_t owner;
	int capture;
	uint32_t ring_size;
	struct ktally_reader *reader;	/* NULL once stopped */
	struct ktally_decoder *decoder;
	struct ktally_stats *stats;
	struct ktally_armnn_tree *tree;
	struct ktally_loss loss;
	bool interrupted;		/* root stopped the capture */
};

static int open_capture(uint32_t ring_size)
{
	const struct ktally_capture_options options = {
		.flags = KTALLY_CAPTURE_TREE | KTALLY_CAPTURE_SPANS,
		.ring_size = ring_size,
		.pid = getpid(),
	};
	int fd = ktally_open(), capture;

	if (fd < 0)
		return -1;
	capture = ktally_capture_open(fd, &options);
	close(fd);
	return capture;
}

static void release_capture(struct ktally_profile *profile)
{
	ktally_reader_free(profile->reader);
	profile->reader = NULL;
	if (profile->capture >= 0)
		close(profile->capture);
	profile->capture = -1;
}

static int start(struct ktally_profile *profile, uint32_t flags, uint32_t ring_size)
{
	struct ktally_selection nothing = { .period_ns = PERIOD_NS };
	struct ktally_status status;

	profile->owner = getpid();
	profile->capture = open_capture(ring_size);
	if (profile->capture < 0 || ktally_capture_select(profile->capture, &nothing) ||
	    ktally_capture_status(profile->capture, &status))
		return -1;
	profile->ring_size = status.ring_size;
	profile->reader = ktally_reader_from_capture(profile->capture);
	profile->decoder = profile->reader ? ktally_decoder_new() : NULL;
	profile->stats = profile->decoder ? ktally_stats_new(profile->decoder) : NULL;
	if (!profile->stats)
		return -1;
	if (flags & KTALLY_PROFILE_JSON) {
		profile->tree = ktally_armnn_tree_new(profile->decoder);
		if (!profile->tree)
			return -1;
	}
	return ktally_capture_start(profile->capture);
}

struct ktally_profile *ktally_profile_start(uint32_t flags, uint32_t ring_size)
{
	struct ktally_profile *profile;
	int error;

	if (flags & ~KTALLY_PROFILE_JSON) {
		ktally_fail(EINVAL, "the profile's flags %#x are not known", flags);
		return NULL;
	}
	profile = calloc(1, sizeof(*profile));
	if (!profile) {
		ktally_fail_errno("make a profile");
		return NULL;
	}
	if (!start(profile, flags, ring_size))
		return profile;
	error = errno;
	ktally_profile_free(profile);
	errno = error;
	return NULL;
}

static int take(struct ktally_profile *profile, const struct ktally_record *record)
{
	if (record->type == KTALLY_RECORD_STOP)
		profile->interrupted = ((const struct ktally_record_stop *)record)->reason;
	return ktally_decoder_take(profile->decoder, record);
}

/* Other threads may fill the ring as fast as it empties, so @limit bounds the bytes taken. */
static int drain(struct ktally_profile *profile, uint64_t limit)
{
	const struct ktally_record *record;

	for (uint64_t taken = 0; taken < limit; taken += record->size) {
		int ret = ktally_reader_next(profile->reader, &record);

		if (ret <= 0)
			return ret && errno != EAGAIN ? -1 : 0;
		if (take(profile, record))
			return -1;
	}
	return 0;
}

int ktally_profile_collect(struct ktally_profile *profile)
{
	if (!profile->reader)
		return 0;
	/* A forked child shares the ring, and may well exit through its parent's code. */
	if (profile->owner != getpid())
		return ktally_fail(EPERM, "the profile belongs to the process that started it");
	return drain(profile, profile->ring_size);
}

int ktally_profile_stop(struct ktally_profile *profile)
{
	struct ktally_status status;

	if (!profile->reader)
		return 0;
	/* Stopping drains the threads' rings, so room is made for that first. */
	if (ktally_profile_collect(profile) || ktally_capture_stop(profile->capture) ||
	    drain(profile, UINT64_MAX) || ktally_capture_status(profile->capture, &status))
		return -1;
	profile->loss = status.loss;
	release_capture(profile);
	return ktally_decoder_finish(profile->decoder);
}

static int check_stopped(const struct ktally_profile *profile)
{
	return profile->reader ? ktally_fail(EBUSY, "stop the profile before printing it") : 0;
}

int ktally_profile_print(struct ktally_profile *profile, FILE *out)
{
	const struct ktally_loss *loss = &profile->loss;

	if (check_stopped(profile))
		return -1;
	ktally_stats_print(profile->stats, out);
	if (!ktally_stats_row(profile->stats, 0))
		fputs("\nThe profile has no spans.\n", out);
	if (loss->lost_spans)
		fprintf(out, "\nNote: spans lost to a full ring: %" PRIu64 "; %s.\n",
			(uint64_t)loss->lost_spans,
			"a larger one, or ktally_profile_collect(), may help");
	if (loss->left_out)
		fprintf(out, "\nNote: threads or processes left out: %" PRIu64 "; %s.\n",
			(uint64_t)loss->left_out, "the module had no memory or quota for them");
	if (profile->interrupted)
		fputs("\nNote: 'ktally disable' or 'ktally reset' ended the profile early.\n", out);
	return fflush(out) || ferror(out) ? ktally_fail_errno("write the statistics") : 0;
}

int ktally_profile_print_json(struct ktally_profile *profile, FILE *out)
{
	if (!profile->tree)
		return ktally_fail(EINVAL, "the profile was started without KTALLY_PROFILE_JSON");
	return check_stopped(profile) ?: ktally_armnn_tree_print(profile->tree, out);
}

const struct ktally_stats *ktally_profile_stats(const struct ktally_profile *profile)
{
	return profile->stats;
}

const struct ktally_loss *ktally_profile_loss(const struct ktally_profile *profile)
{
	return &profile->loss;
}

void ktally_profile_free(struct ktally_profile *profile)
{
	if (!profile)
		return;
	release_capture(profile);
	ktally_armnn_tree_free(profile->tree);
	ktally_stats_free(profile->stats);
	ktally_decoder_free(profile->decoder);
	free(profile);
}
