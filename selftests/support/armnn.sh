# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh disable=SC2034 # the variables are for the tests
# For the tests of Arm NN's streams: values for armnn_client, and what a capture makes of them.

runs=armnn_runtime.inferences_run
values='value=4:4294967295 value=4:2 value=5:10 value=6:20 value=7:9 value=7:6 value=8:1 value=9:2
	value=10:3 value=11:4'

# Usage: has_known_values CAPTURE
has_known_values() {
	ktally report --json "$1" >report.json
	holds report.json '.counters | .["armnn_runtime.inferences_run"].delta == 4294967297 and
		(.["armnn_3d.npu_0.busy.core1"] | [.delta, .multiplier, .set, .device, .units]) ==
		[20, 0.001, "Slots", "npu 0", "s"] and
		(.["armnn_3d.level"] | [.kind, .numerator, .denominator]) == ["gauge", -1, 3] and
		([.["armnn_3d.hits", "armnn_3d.hits_2", "armnn_3d.a_x1bb", "armnn_3d.scale_1"].delta] ==
		[1, 2, 3, 4])'
	holds report.json '(.spans | map({(.name): [.backend, .count, .total_ns]}) | add) == {
		inference: ["ArmNN", 3, 3000], first: ["CpuRef", 3, 300], second: ["CpuRef", 3, 600]}'
}
