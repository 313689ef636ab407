// SPDX-License-Identifier: MIT
/*
 * The least a program needs: register, then count. Try it with
 *
 *	ktally record -o frames.ktally -- build/examples/count_frames
 *	ktally report frames.ktally
 */
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include <ktally.h>

#define FRAMES 100
#define FRAME_TIME_US 2000

int main(void)
{
	static const struct ktally_counter_info info = {
		.category = "camera",
		.name = "Frames captured",
		.units = "frames",
	};
	struct ktally_counter *frames = ktally_counter_register(&info);

	if (!frames) {
		fprintf(stderr, "%s\n", ktally_error());
		return 1;
	}

	for (int i = 0; i < FRAMES; i++) {
		usleep(FRAME_TIME_US);
		ktally_inc(frames);
	}

	printf("captured %" PRId64 " frames\n", ktally_read(frames));
	return 0;
}
