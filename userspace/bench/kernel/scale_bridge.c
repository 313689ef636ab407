// SPDX-License-Identifier: GPL-2.0
/*
 * "ktally armnn" with mock clients, as its counters, samples, inferences or
 * clients grow. A figure is that of the bridge, its socket holder and the clients together,
 * and for inferences "ktally record" too. scale.h says what is timed.
 */
#include <sys/prctl.h>

#include "scale.h"

#define CLIENT "armnn_client", "connect", "hello", "ack"
#define SAMPLES_A_CLIENT 20

static int device;

/* The socket holder outlives the bridge, and falls to this process to wait for. */
static void time_bridge(const char *job, const char *const *command)
{
	double start = cpu_ns();

	expect(0, run(command), job);
	reap();
	job_done(job, start);
}

/* Each sample adds 1 to each counter. */
static void expect_totals(uint32_t counters, uint32_t samples)
{
	char key[64];

	for (uint32_t i = 0; i < counters; i++) {
		sprintf(key, MANY_PREFIX ".n%u", i);
		expect(samples, many_total(device, key), key);
	}
	many_prune(device, counters);
}

static void time_client(const char *job, uint32_t counters, uint32_t samples)
{
	char many[32], bursts[32];

	sprintf(many, "many=%u", counters);
	sprintf(bursts, "samples=%u", samples);
	time_bridge(job, COMMAND("ktally", "armnn", "--", CLIENT, many, bursts));
	expect_totals(counters, samples);
}

static void measure_counters(uint32_t count)
{
	time_client("bridge.counters", count, 1);
}

static void measure_samples(uint32_t count)
{
	time_client("bridge.samples", 8, count);
}

static void measure_inferences(uint32_t count)
{
	char infer[32], spans[32];

	sprintf(infer, "infer=%u", count);
	time_bridge("bridge.inferences",
		    COMMAND("ktally", "record", "-o", "run", "--", "ktally", "armnn", "--timeline",
			    "--", CLIENT, "network", infer));
	expect(0, run(COMMAND("ktally", "report", "run")), "the report's status");
	sprintf(spans, " %u ", count);
	if (output_lines_with(spans) < 3)
		errx(1, "the report lacks some of %u inferences and their two layers", count);
}

/* All are connected at once, and then take turns, so that each sample wakes the bridge. */
static void measure_clients(uint32_t count)
{
	char clients[32], rounds[32];

	sprintf(clients, "clients=%u", count);
	sprintf(rounds, "rounds=%u", SAMPLES_A_CLIENT);
	time_bridge("bridge.clients",
		    COMMAND("ktally", "armnn", "--", "armnn_client", clients, rounds));
	expect_totals(8, count * SAMPLES_A_CLIENT);
}

int main(void)
{
	device = must(ktally_open());
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	warm_up();
	at_both_sizes(measure_counters, 400);
	at_both_sizes(measure_samples, 500);
	at_both_sizes(measure_inferences, 250);
	at_both_sizes(measure_clients, 25);
	return 0;
}
