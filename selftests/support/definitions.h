/* SPDX-License-Identifier: GPL-2.0 */
/* Definitions with the answer that each must get, from the module and without it. */
#ifndef KTALLY_SELFTESTS_DEFINITIONS_H
#define KTALLY_SELFTESTS_DEFINITIONS_H

#include <errno.h>

#include <ktally.h>

#define X75 "xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx"
#define X19 "xxxxxxxxxxxxxxxxxxx"
#define SHORT_X75 X19 X19 "xxxx__db0b39d37415702f"

static const struct {
	struct ktally_counter_info info;
	const char *key;
} good_definitions[] = {
	{ { "camera", "Frames dropped" }, "camera.frames_dropped" },
	{ { " Net I/O\t", " RX  bytes (raw)\r\n", .units = "B/s" }, "net_i_o.rx_bytes_raw" },
	{ { "board", "Température", "Two\r\nlines ✓", "°C" }, "board.tempu00e9rature" },
	{ { "board", "Tempèrature" }, "board.tempu00e8rature" },
	{ { "相机", "丢帧" }, "u76f8u673a.u4e22u5e27" },
	{ { "相机", "CPU\xe3\x80\x80温度", .device = "左" },
	  "u76f8u673a.u5de6.cpu_u6e29u5ea6" },
	{ { "odd", "😀", .device = "%" }, "odd.u0025.ud83dude00" },
	{ { "odd", "+ -" }, "odd.u002bu0020u002d" },
	{ { "3D", "Jobs" }, "x__3d.jobs" },
	{ { "x 3D", "Jobs" }, "x_3d.jobs" },
	{ { "odd", "Scale" }, "odd.scale_" },
	{ { "odd", "Scale 1" }, "odd.scale_1" },
	{ { "l", X75 X75 X19 X19 }, "l." X75 X75 X19 X19 },
	{ { "l", X75 X75 X19 X19 "a" }, "l." X19 X19 "xxxx__7022f5be6fb5799c" },
	{ { "l", X75 X75 X19 X19 "b" }, "l." X19 X19 "xxxx__7022f8be6fb57eb5" },
	{ { X75, X75, .device = X75 }, SHORT_X75 "." SHORT_X75 "." SHORT_X75 },
	{ { "相机", "丢帧", .key = "camera.lost" }, "camera.lost" },
	{ { "gpu", "3D jobs", .device = "Mali G610", .set = "Job 0" }, "gpu.mali_g610.3d_jobs" },
	{ { "npu", "Busy", .device = "npu0", .cores = 16 }, "npu.npu0.busy.core15" },
	{ { "npu", "Stalls", .device = "npu1", .cores = 1 }, "npu.npu1.stalls" },
	{ { "thermal", "Core0", .multiplier = { -1, 1000 } }, "thermal.core0" },
	{ { "other", "Frames dropped", .interpolation = KTALLY_STEP }, "other.frames_dropped" },
};

struct bad_definition {
	struct ktally_counter_info info;
	int error;
	const char *words;
};

static const struct bad_definition bad_definitions[] = {
	{ { NULL, "a" }, EINVAL, "category is empty" },
	{ { "a", " " }, EINVAL, "name is empty" },
	{ { "a", "b", .key = "3d.b" }, EINVAL, "start with a letter" },
	{ { "a", "b", .key = "a.scale" }, EINVAL, "perf reserves" },
	{ { "a", "b", .key = "period" }, EINVAL, "two or more parts" },
	{ { "a", "b", .key = "a..b" }, EINVAL, "two or more parts" },
	{ { "a", "b", .key = "a." }, EINVAL, "two or more parts" },
	{ { "a", "b", .key = "a.B" }, EINVAL, "only a-z" },
	{ { "a", "b", .key = "a." X75 X75 X19 X19 "x" }, EINVAL, "longer than 190" },
	{ { "a", X75 X75 X75 X75 }, ENAMETOOLONG, "name is longer" },
	{ { "a", "b\x1b[2J" }, EINVAL, "name holds the control character U+001B" },
	{ { "a", "b", .units = "\xc2\x9b" }, EINVAL, "U+009B" },
	{ { "a", "b\nc" }, EINVAL, "U+000A" },
	{ { "a", "caf\xe9" }, EINVAL, "name is not valid UTF-8" },
	{ { "a", "b", "\xc0\xaf" }, EINVAL, "description is not valid UTF-8" },
	{ { "a", "b", .set = "\xed\xa0\x80" }, EINVAL, "set is not valid UTF-8" },
	{ { "a", "b", .kind = 2 }, EINVAL, "kind" },
	{ { "a", "b", .interpolation = 2 }, EINVAL, "interpolation" },
	{ { "a", "b", .multiplier = { 0, 5 } }, EINVAL, "multiplier is zero" },
	{ { "a", "b", .cores = 1025 }, ERANGE, "limit of 1024" },
};

#define BASE "clash", "Hits", "About", "hits"

static const struct ktally_counter_info base_definition = { BASE, .multiplier = { 1, 2 } };

static const struct ktally_counter_info equal_definitions[] = {
	{ BASE, .multiplier = { 2, 4 }, .cores = 1 },
	{ "clash ", " Hits", .multiplier = { 1, 2 }, .key = "clash.hits" },
};

static const struct bad_definition clashing_definitions[] = {
	{ { "Clash", "Hits" }, EEXIST, "category \"clash\"" },
	{ { "clash", "hits!" }, EEXIST, "name \"Hits\"; pass another key" },
	{ { "clash", "Hits", "Other" }, EEXIST, "description \"About\"" },
	{ { "clash", "Hits", .units = "bytes" }, EEXIST, "units \"hits\"" },
	{ { BASE, .device = "d", .key = "clash.hits" }, EEXIST, "device" },
	{ { BASE, .set = "s" }, EEXIST, "set" },
	{ { BASE, KTALLY_GAUGE }, EEXIST, "kind counter" },
	{ { BASE, .interpolation = KTALLY_STEP }, EEXIST, "interpolation linear" },
	{ { BASE, .multiplier = { 1, 3 } }, EEXIST, "multiplier 1/2" },
	{ { BASE, .multiplier = { 1, 2 }, .cores = 2 }, EEXIST, "cores = 1" },
	{ { "ArmNN_Runtime", "Inferences run", .kind = KTALLY_GAUGE }, EEXIST, "kind counter" },
};

#endif
