/* SPDX-License-Identifier: GPL-2.0 */
/* The packets that come millions of times. */
#ifndef CLI_FORMATS_PERFETTO_EVENT_H
#define CLI_FORMATS_PERFETTO_EVENT_H

#include <string.h>

#include <trace.pb-c.h>

#define SEQUENCE_ID 1

size_t event_size_bound(const Perfetto__Event *event);

/* Writes a trace of one packet, and returns its end. */
uint8_t *encode_event(uint8_t *out, uint64_t time, const Perfetto__Event *event);

#endif /* CLI_FORMATS_PERFETTO_EVENT_H */
