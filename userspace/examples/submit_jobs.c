// SPDX-License-Identifier: MIT
/*
 * Runs a small network on the simulated accelerator. Each job carries an id that
 * links it to the span that submitted it. With ktally_sim.ko loaded, try
 *
 *	ktally record -o jobs.ktally --per-job sim.npu0.cycles -- build/examples/submit_jobs
 *	ktally report jobs.ktally
 */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <ktally.h>
#include <linux/ktally_sim.h>

#define INFERENCES 20
#define PREPARE_US 1000

/* A layer's tiles run side by side, or wait in the queue if there are too few cores. */
static const struct layer {
	const char *name;
	unsigned int tiles;
	unsigned int tile_us;
} layers[] = {
	{ "conv1", 6, 2000 },
	{ "conv2", 4, 3000 },
	{ "dense", 1, 1500 },
};

static void run_layer(int device, const struct layer *layer)
{
	KTALLY_SPAN("SimNpu", layer->name);

	for (unsigned int i = 0; i < layer->tiles; i++) {
		struct ktally_sim_job job = {
			.size = sizeof(job),
			.id = ktally_job_id(),
			.run_ns = layer->tile_us * 1000ULL,
		};

		snprintf(job.name, sizeof(job.name), "%s", layer->name);
		if (ioctl(device, KTALLY_SIM_IOC_SUBMIT, &job))
			err(1, "cannot submit %s", layer->name);
	}
	if (ioctl(device, KTALLY_SIM_IOC_WAIT))
		err(1, "cannot wait for %s", layer->name);
}

static void prepare_input(void)
{
	KTALLY_SPAN("Cpu", "prepare");

	usleep(PREPARE_US);
}

static void run_inference(int device)
{
	KTALLY_SPAN("Cpu", "inference");

	prepare_input();
	for (size_t i = 0; i < sizeof(layers) / sizeof(*layers); i++)
		run_layer(device, &layers[i]);
}

int main(void)
{
	struct ktally_counter *inferences = ktally_counter_find("armnn_runtime.inferences_run");
	int device = open(KTALLY_SIM_DEVICE, O_RDWR | O_CLOEXEC);

	if (device < 0)
		err(1, "cannot open %s, the device of ktally_sim.ko", KTALLY_SIM_DEVICE);

	for (int i = 1; i <= INFERENCES; i++) {
		ktally_tag(i);
		run_inference(device);
		ktally_inc(inferences);
	}
	printf("ran %d inferences\n", INFERENCES);
	return 0;
}
