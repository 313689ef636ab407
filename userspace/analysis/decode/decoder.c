// SPDX-License-Identifier: MIT
/* The decoder's life, and handing each record to the part that reads it. */
#include <stdlib.h>

#include <analysis/base/text.h>

#include <analysis/decode/decoder.h>

void *ktally_decoder_check(struct ktally_decoder *decoder, void *memory)
{
	if (!memory)
		decoder->error = ENOMEM;
	return memory;
}

void *ktally_decoder_add(struct ktally_decoder *decoder, struct ktally_map *map, uint64_t scope,
			 uint64_t key, size_t size)
{
	void *value = calloc(1, size);

	if (value && ktally_map_put(map, scope, key, value))
		return value;
	free(value);
	return ktally_decoder_check(decoder, NULL);
}

void *ktally_decoder_grow(struct ktally_decoder *decoder, void *array, size_t count, size_t size)
{
	/* The room is a power of two, so it need not be stored. */
	if (count & (count - 1))
		return array;
	return ktally_decoder_check(decoder, reallocarray(array, 2 * count ?: 1, size));
}

char *ktally_copy_field(char *out, const char *field, size_t size)
{
	char closed[KTALLY_MAX_OBJECT_SIZE + 1];

	*(char *)mempcpy(closed, field, strnlen(field, earlier(size, sizeof(closed) - 1))) = '\0';
	return ktally_text_clean(out, closed, false);
}

struct ktally_decoder *ktally_decoder_new(void)
{
	static const char unnamed[] = "(unnamed)";
	struct ktally_decoder *decoder = calloc(1, sizeof(*decoder));

	if (decoder) {
		decoder->unnamed = ktally_names_intern(decoder, "", 0, unnamed, sizeof(unnamed),
						       false);
		if (decoder->unnamed)
			return decoder;
	}
	free(decoder);
	ktally_fail_errno("make a decoder");
	return NULL;
}

int ktally_decoder_listen(struct ktally_decoder *decoder, const struct ktally_listener *listener,
			  void *context)
{
	for (size_t i = 0; i < MAX_LISTENERS; i++) {
		if (!decoder->listeners[i].listener) {
			decoder->listeners[i] = (struct listening){ listener, context };
			return 0;
		}
	}
	return ktally_fail(ENOSPC, "a decoder takes at most %d listeners", MAX_LISTENERS);
}

void *ktally_analysis_new(struct ktally_decoder *decoder, const struct ktally_listener *listener,
			  size_t size)
{
	void *analysis = calloc(1, size);

	if (!analysis)
		ktally_fail_errno("make an analysis");
	else if (!ktally_decoder_listen(decoder, listener, analysis))
		return analysis;
	free(analysis);
	return NULL;
}

static void take_object(struct ktally_decoder *decoder, const struct ktally_record_object *record)
{
	char text[3 * KTALLY_MAX_OBJECT_SIZE + 1];
	const struct ktally_object_info object = {
		.time = record->head.time, .process = record->process,
		.type = record->type, .kind = record->kind, .guid = record->guid,
		.from = record->from, .to = record->to, .attribute = record->attribute,
		.text = text,
	};

	if (record->type == KTALLY_OBJECT_NAME) {
		ktally_names_take(decoder, record);
	} else if (record->type >= KTALLY_OBJECT_LABEL && record->kind <= KTALLY_LABEL_LINK &&
		   record->type <= KTALLY_OBJECT_RELATIONSHIP) {
		ktally_copy_field(text, record->text, record->head.size - sizeof(*record));
		NOTIFY(decoder, object, &object);
	}
}

static int outcome(const struct ktally_decoder *decoder)
{
	if (!decoder->error)
		return 0;
	errno = decoder->error;
	return ktally_fail_errno(errno == ENOMEM ? "keep track of the spans" :
						   "keep the spans in a file in $TMPDIR");
}

int ktally_decoder_take(struct ktally_decoder *decoder, const struct ktally_record *record)
{
	if (decoder->error || record->type > KTALLY_RECORD_EVENTS)
		return outcome(decoder);
	decoder->latest = later(decoder->latest, record->time);
	if (record->type <= KTALLY_RECORD_STOP)
		ktally_jobs_observe(decoder, record);
	switch (record->type) {
	case KTALLY_RECORD_JOB:
		ktally_jobs_take(decoder, (const struct ktally_record_job *)record);
		break;
	case KTALLY_RECORD_OBJECT:
		take_object(decoder, (const struct ktally_record_object *)record);
		break;
	case KTALLY_RECORD_EVENTS:
		ktally_events_take(decoder, (const struct ktally_record_events *)record);
		break;
	}
	return outcome(decoder);
}

int ktally_decoder_finish(struct ktally_decoder *decoder)
{
	ktally_events_finish(decoder);
	ktally_jobs_finish(decoder);
	NOTIFY(decoder, finish);
	return outcome(decoder);
}

void ktally_decoder_free(struct ktally_decoder *decoder)
{
	if (!decoder)
		return;
	decoder->listeners[0].listener = NULL;
	ktally_events_finish(decoder);
	ktally_jobs_finish(decoder);
	ktally_spans_free(decoder);
	ktally_processes_free(decoder);
	ktally_names_free(decoder);
	free(decoder->threads.slots);
	free(decoder->jobs.slots);
	free(decoder);
}
