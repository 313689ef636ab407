/* SPDX-License-Identifier: MIT */
/*
 * A program profiles itself: the spans of all its threads and child processes,
 * from a start to a stop. It needs the module, and starts no thread. One thread at
 * a time uses a profile, and a forked child can only free one that is running.
 * Calls fail as those in <ktally/directory.h> do.
 */
#ifndef KTALLY_PROFILE_H
#define KTALLY_PROFILE_H

#include <ktally/analysis.h>

KTALLY_BEGIN_DECLS

/* Also keep every span's times, for ktally_profile_print_json(). */
#define KTALLY_PROFILE_JSON (1 << 0)

struct ktally_profile;

/**
 * ktally_profile_start() - begin to record this program's spans
 * @flags: KTALLY_PROFILE_*
 * @ring_size: bytes that wait for ktally_profile_collect(), 32 a span; 0 means 16 MiB
 *
 * Return: the profile, or NULL.
 */
struct ktally_profile *ktally_profile_start(uint32_t flags, uint32_t ring_size);

/* Empty the ring, so that a long profile loses nothing. It never waits. */
int ktally_profile_collect(struct ktally_profile *profile);

/* Spans that are still open are cut short. Stopping again does nothing. */
int ktally_profile_stop(struct ktally_profile *profile);

/*
 * These four are for a stopped profile. The statistics end with a note of any loss. The JSON has
 * no place for one, so after a loss its call prints what there is and then fails with ENOBUFS.
 */
int ktally_profile_print(struct ktally_profile *profile, FILE *out);
int ktally_profile_print_json(struct ktally_profile *profile, FILE *out);
const struct ktally_stats *ktally_profile_stats(const struct ktally_profile *profile);
const struct ktally_loss *ktally_profile_loss(const struct ktally_profile *profile);

/* It may still be running, or be NULL. */
void ktally_profile_free(struct ktally_profile *profile);

KTALLY_END_DECLS

#endif /* KTALLY_PROFILE_H */
