/* SPDX-License-Identifier: GPL-2.0 */
/* Converts what one client sends, from a socket or from a file. */
#ifndef CLI_ARMNN_CONVERT_STREAM_H
#define CLI_ARMNN_CONVERT_STREAM_H

#include "armnn/convert/counter_map.h"
#include "armnn/convert/timeline.h"

/* It starts as zeros but for @sink. */
struct stream {
	struct sink *sink;
	struct framer framer;
	struct counter_map *counters;	/* these two are NULL until the metadata has come */
	struct timeline *timeline;
	uint32_t pid;
	uint64_t faults;		/* each has been reported, up to a limit */
};

enum stream_state {
	STREAM_OPEN,
	STREAM_ENDED,
	STREAM_ABANDONED,	/* nothing after this point can be understood */
};

/* Reads from @fd once. A bad packet is reported and skipped. */
enum stream_state stream_read(struct stream *stream, int fd);

void stream_finish(struct stream *stream);

#endif /* CLI_ARMNN_CONVERT_STREAM_H */
