/* SPDX-License-Identifier: GPL-2.0 */
/* Arm NN's packets: their framing, and the bodies that are small. */
#ifndef CLI_ARMNN_PROTOCOL_PACKET_H
#define CLI_ARMNN_PROTOCOL_PACKET_H

#include <sys/types.h>

#include "armnn/protocol/wire.h"

enum packet_header {
	PACKET_METADATA			= 0x00000000,
	PACKET_ACKNOWLEDGE		= 0x00010000,
	PACKET_DIRECTORY		= 0x00020000,
	PACKET_REQUEST_DIRECTORY	= 0x00030000,
	PACKET_PERIODIC_SELECTION	= 0x00040000,
	PACKET_PER_JOB_SELECTION	= 0x00050000,
	PACKET_TIMELINE_ON		= 0x00060000,
	PACKET_TIMELINE_OFF		= 0x00070000,
	PACKET_TIMELINE_DIRECTORY	= 0x04000000,
	PACKET_TIMELINE			= 0x04010000,
	PACKET_PERIODIC_SAMPLE		= 0x0c000000,
	PACKET_BEFORE_JOB		= 0x0c080000,
	PACKET_AFTER_JOB		= 0x0c090000,
};

/* Arm NN stays within 4096 bytes, but a large directory of ours does not. */
#define MAX_PACKET_SIZE	(16 << 20)
#define NR_UIDS		65536
#define NS_PER_US	1000

/* The shortest period that Arm NN samples at. */
#define ARMNN_PERIOD_US	10000

struct packet {
	uint32_t header;
	uint32_t size;
	uint64_t offset;	/* in the stream */
	struct cursor body;
};

/* Cuts a stream into packets. It starts as zeros, and ends with free(@pending.data). */
struct framer {
	struct buffer pending;
	size_t taken;
	uint64_t offset;	/* in the stream, of the first byte not taken */
};

enum framing {
	FRAMING_WHOLE,
	FRAMING_PARTIAL,
	FRAMING_OVERSIZED,	/* final; all but the packet's body is known */
};

/* Reads once, and returns as read() does. Earlier packets' bodies become invalid. */
ssize_t framer_read(struct framer *framer, int fd);
enum framing framer_next(struct framer *framer, struct packet *packet);

static inline size_t framer_left_over(const struct framer *framer)
{
	return framer->pending.size - framer->taken;
}

/* The body goes between these two. The second takes what the first returned. */
size_t packet_begin(struct buffer *out, enum packet_header header);
void packet_end(struct buffer *out, size_t body);
void put_empty_packet(struct buffer *out, enum packet_header header);

/* Each decode_*() returns NULL, or what is wrong. Its strings point into the packet. */

/* The @info of the streams that we send. */
#define OUR_INFO "ktally"

struct metadata {
	uint32_t pid;
	const char *info;
	const char *hardware;
	const char *software;
	const char *process;
};

const char *decode_metadata(struct cursor body, struct metadata *metadata);
void put_metadata(struct buffer *out, const struct metadata *metadata);

/* A periodic or per-job selection. @uids has 16 bits for each. */
struct selection {
	uint32_t period_us;
	struct cursor uids;
};

const char *decode_selection(const struct packet *packet, struct selection *selection);
void put_selection(struct buffer *out, uint32_t period_us, const uint16_t *uids, size_t count);

struct wire_value {
	uint16_t uid;
	uint32_t value;
};

/* Values at one time: periodic ones, or those before or after @job. */
struct sample {
	enum packet_header header;
	uint64_t time;
	uint64_t job;
};

/* @readings is for take_wire_value(), while any of it is left. */
const char *decode_sample(const struct packet *packet, struct sample *sample,
			  struct cursor *readings);
struct wire_value take_wire_value(struct cursor *readings);
void put_sample(struct buffer *out, const struct sample *sample, const struct wire_value *readings,
		size_t count);

#endif /* CLI_ARMNN_PROTOCOL_PACKET_H */
