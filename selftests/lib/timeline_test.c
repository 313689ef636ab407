// SPDX-License-Identifier: GPL-2.0
/* The timeline: its ids, and what early and late captures get of it. */
#include "traced.h"

TEST(static_ids_are_those_of_arm_nn)
{
	EXPECT_EQ(0x909d3eebf6bfcd62, ktally_timeline_static_id("name"));
	EXPECT_EQ(0xd9f0b6a9af97c96e, ktally_timeline_static_id("workload"));
	EXPECT_EQ(0x96e857c526d091b7, ktally_timeline_static_id("backendId"));
	EXPECT_EQ(0x8d2ac15ccaa455b3, ktally_timeline_static_id("workload_execution"));
	EXPECT_EQ(0xee499457a86532ef, ktally_timeline_static_id("ARMNN_PROFILING_SOL"));
	EXPECT_EQ(ktally_timeline_id() + 1, ktally_timeline_id());
}

/* A label as its text, and anything else as its number. */
static void tell_guid(FILE *story, const struct recording *recording, size_t before,
		      uint32_t process, uint64_t guid)
{
	if (guid >> 63)
		fprintf(story, " %s",
			object_of(recording, before, process, KTALLY_OBJECT_LABEL, guid)->text);
	else
		fprintf(story, " %llu", (unsigned long long)guid);
}

static void tell_link(FILE *story, const struct recording *recording, size_t before,
		      uint32_t process, uint32_t kind, const uint64_t ends[3])
{
	fputc("REDL"[kind], story);
	for (int i = 0; i < 3; i++)
		tell_guid(story, recording, before, process, ends[i]);
	fputs("; ", story);
}

/* Operands can lie in the next record. *@passed counts the events so far. */
static void tell_passing(FILE *story, const struct recording *recording, size_t index,
			 size_t *passed)
{
	const struct ktally_record_events *record = (const void *)recording->kept[index];

	for (size_t n = 0; n < nr_events_in(record); n++) {
		const struct ktally_event *event = &record->events[n];
		const struct ktally_record_object *class;
		uint64_t operands[3] = { 0 };

		++*passed;
		if (event->type == KTALLY_EVENT_RELATIONSHIP ||
		    event->type == KTALLY_EVENT_TIMELINE)
			for (size_t i = 0; i < ARRAY_SIZE(operands); i++)
				operands[i] = nth_event(recording, *passed + i)->value;
		if (event->type == KTALLY_EVENT_ENTITY) {
			fprintf(story, "entity %llu; ", event->value);
		} else if (event->type == KTALLY_EVENT_RELATIONSHIP) {
			tell_link(story, recording, index, record->process, event->name, operands);
		} else if (event->type == KTALLY_EVENT_TIMELINE) {
			class = object_of(recording, index, record->process,
					  KTALLY_OBJECT_EVENT_CLASS, operands[2]);
			fprintf(story, "at %llu", (unsigned long long)operands[1]);
			tell_guid(story, recording, index, record->process, class->attribute);
			fputs("; ", story);
		}
	}
}

/* Either the lasting entities and relationships, or the passing ones and the events. */
static char *timeline_of(const struct recording *recording, enum ktally_record_type type)
{
	size_t size, passed = 0;
	char *text;
	FILE *story = open_memstream(&text, &size);

	for (size_t i = 0; i < recording->nr_kept; i++) {
		const struct ktally_record_object *object = kept_of_type(recording, i, type);

		if (object && type == KTALLY_RECORD_EVENTS)
			tell_passing(story, recording, i, &passed);
		else if (object && object->type == KTALLY_OBJECT_ENTITY)
			fprintf(story, "entity %llu; ", object->guid);
		else if (object && object->type == KTALLY_OBJECT_RELATIONSHIP)
			tell_link(story, recording, i, object->process, object->kind,
				  (uint64_t[]){ object->from, object->to, object->attribute });
	}
	MUST(!fclose(story));
	return text;
}

TEST(a_late_capture_gets_the_live_structure_of_an_idle_process)
{
	int fd = open_fresh();
	struct recording capture;
	char *expected;
	pid_t child = must_fork();

	if (!child) {
		uint64_t network = ktally_network_load(), gone;
		uint64_t input = ktally_network_layer(network, "input");

		ktally_network_connect(network, input, ktally_network_layer(network, "conv ✓"));
		ktally_network_workload(network, input, "CpuRef");
		gone = ktally_network_load();
		ktally_network_layer(gone, "unloaded");
		ktally_network_unload(gone);
		hold_on();
	}
	await_hold(child);
	start_tracing(&capture, fd);
	finish(&capture);
	kill_and_reap(child);
	ASSERT_GT(asprintf(&expected, "%s%d%s%s%s%s", "entity 1; L 1 network type; L 1 ", child,
			   " processId; entity 5; L 5 layer type; L 5 input name; R 1 5 child; ",
			   "entity 9; L 9 layer type; L 9 conv ✓ name; R 1 9 child; ",
			   "R 5 9 connection; entity 14; L 14 workload type; ",
			   "L 14 CpuRef backendId; R 5 14 child; "), 0);
	EXPECT_STREQ(expected, timeline_of(&capture, KTALLY_RECORD_OBJECT));
}

TEST(an_inference_has_its_executions_and_tags_its_spans)
{
	uint64_t network = ktally_timeline_id(), workload = ktally_timeline_id(), inference;
	struct recording capture;
	char *expected;

	start_tracing(&capture, open_fresh());
	inference = ktally_inference_begin(network);
	{
		KTALLY_SPAN("CpuRef", "conv");

		ktally_workload_end(ktally_workload_begin(inference, workload));
	}
	ktally_inference_end(inference);
	finish(&capture);
	ASSERT_GT(asprintf(&expected, "%s%s%s%s",
			   "entity 3; L 3 inference type; R 1 3 execution_of; at 3 start_of_life; ",
			   "entity 7; L 7 workload_execution type; R 3 7 child; ",
			   "R 2 7 execution_of; at 7 start_of_life; at 7 end_of_life; ",
			   "at 3 end_of_life; "), 0);
	EXPECT_STREQ(expected, timeline_of(&capture, KTALLY_RECORD_EVENTS));
	EXPECT_STREQ("#3 0(CpuRef:conv 0) ", story_of(&capture));
}

TEST(what_is_forgotten_in_mid_capture_still_reaches_it)
{
	uint64_t a = ktally_timeline_id(), b = ktally_timeline_id();
	struct recording plain;
	int fd = open_fresh();

	start_tracing(&plain, fd);
	ktally_timeline_entity(a, a);
	ktally_timeline_relate(a, KTALLY_DATA_LINK, a, b, 0);
	ktally_timeline_relate(a, KTALLY_EXECUTION_LINK, b, a, 0);
	ktally_timeline_forget(a);
	finish(&plain);
	EXPECT_STREQ("entity 1; D 1 2 0; E 2 1 0; ", timeline_of(&plain, KTALLY_RECORD_OBJECT));
}

TEST(what_is_forgotten_before_there_is_room_for_it_is_counted)
{
	struct recording stalled;
	uint64_t network;

	start(&stalled, open_fresh(), "none.*", HOUR,
	      OPTIONS(.flags = KTALLY_CAPTURE_SPANS, .ring_size = 1));
	network = ktally_network_load();
	for (int i = 0; i < 500; i++)
		ktally_network_layer(network, "layer");
	ktally_network_unload(network);
	EXPECT_EQ(1, status_of(&stalled).loss.left_out);
}

TEST(a_large_timeline_does_not_push_the_spans_out_of_a_flight_recorder)
{
	uint64_t network = ktally_network_load();
	struct recording flight;

	start(&flight, open_fresh(), "none.*", HOUR,
	      OPTIONS(.flags = KTALLY_CAPTURE_SPANS | KTALLY_CAPTURE_FLIGHT, .ring_size = 1));
	for (int i = 0; i < 100; i++)
		ktally_network_layer(network, "layer");
	ktally_instant("app", "kept");
	finish(&flight);
	EXPECT_STREQ("0!app:kept ", story_of(&flight));
	EXPECT_EQ(0, flight.loss.left_out);
}

TEST_HARNESS_MAIN
