#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# All that the machine does for an inference of a real Arm NN network: without ktally, and with a
# counter, a span and "ktally record" sampling each millisecond. Each is the slope between two
# lengths of run. What the recording adds to a run of any length is given apart.

# shellcheck source=../bench.sh
. bench.sh

short=200 long=2200

plain() {
	busy_time run_network plain "$1"
}

profiled() {
	rm -f run.ktally
	busy_time ktally record -o run.ktally -p 1ms -e 'armnn_runtime.*,ktally_bench.*' -- \
		run_network profiled "$1"
	ktally report --json run.ktally | jq -e --argjson ran "$1" '.samples > $ran / 100 and
		[.counters["ktally_bench.inferences"].delta, .spans[].count] == [$ran, $ran]' \
		>/dev/null || fail "the capture lacks some of $1 inferences"
}

declare -A each once
profiled 1 >/dev/null
for way in plain profiled; do
	few=$($way $short)
	many=$($way $long)
	each[$way]=$(((many - few) / (long - short)))
	once[$way]=$((few - short * each[$way]))
	print_result "${each[$way]}" ns network.inference.$way
done
print_result "$(jq -n "100 * (${each[profiled]} / ${each[plain]} - 1)")" % network.overhead
print_result $((once[profiled] - once[plain])) ns network.recording_once
