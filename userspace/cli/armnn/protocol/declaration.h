/* SPDX-License-Identifier: GPL-2.0 */
/* The messages of Arm NN's timeline, and the labels that give them meaning. */
#ifndef CLI_ARMNN_PROTOCOL_DECLARATION_H
#define CLI_ARMNN_PROTOCOL_DECLARATION_H

#include <linux/ktally.h>

#include "armnn/protocol/packet.h"

enum declaration_type {
	DECLARE_LABEL,
	DECLARE_ENTITY,
	DECLARE_EVENT_CLASS,
	DECLARE_RELATIONSHIP,
	DECLARE_EVENT,
	NR_DECLARATION_TYPES
};

struct declaration {
	enum declaration_type type;
	uint64_t guid;
	const char *text;			/* a label's */
	enum ktally_relationship_kind kind;
	uint64_t head;
	uint64_t tail;
	uint64_t attribute;			/* or the label of an event class */
	uint64_t time;				/* an event's */
	uint32_t tid;
};

/* Takes one from the body of a timeline packet. */
const char *decode_declaration(struct cursor *body, struct declaration *declaration);
void put_declaration(struct buffer *out, const struct declaration *declaration);

/* The packet that describes those messages. Decoding checks that they are as we know them. */
const char *decode_timeline_directory(struct cursor body);
void put_timeline_directory(struct buffer *out);

enum word {
	WORD_OTHER,
	WORD_NAME,
	WORD_TYPE,
	WORD_INDEX,
	WORD_BACKEND,
	WORD_CHILD,
	WORD_EXECUTION_OF,
	WORD_PROCESS,
	WORD_LAYER,
	WORD_WORKLOAD,
	WORD_NETWORK,
	WORD_CONNECTION,
	WORD_INFERENCE,
	WORD_EXECUTION,
	WORD_START,
	WORD_END,
	NR_WORDS
};

extern const char *const words[NR_WORDS];

#endif /* CLI_ARMNN_PROTOCOL_DECLARATION_H */
