#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# ktally armnn and ktally import, with made-up streams.

# shellcheck source=lib.sh
. ./lib.sh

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

start_bridge() {
	background ktally armnn "$@" 2>said
	bridge=$!
	eventually bridge_listens
}

stop_bridge() {
	kill "$bridge"
	reap 0 "$bridge"
}

total_is() {
	[ "$(ktally get "$1" 2>/dev/null)" = "$2" ]
}

test_import() {
	# shellcheck disable=SC2086 # a list
	armnn_client hello hello directory network infer=3 directory $values >stream
	exits 0 ktally import stream -o run
	has err '"hits" is counted as armnn_3d.hits_2'
	has_known_values run
	refuses 1 'the stream itself' ktally import stream -o stream
}

test_import_of_a_stream_without_samples() {
	armnn_client hello directory network infer=3 >stream
	exits 0 ktally import stream -o run
	has err 'stream has no samples, .* its counters are unknown'
	exits 0 ktally report --json run
	holds out '.counters | length > 5 and all(.[]; [.delta, .last, .min] == [null, null, null])'
}

test_a_signal_for_the_bridge_spares_the_program() {
	background ktally armnn -- cli_count touch ready await finish exit 3
	eventually [ -e ready ]
	kill -USR1 $!
	: >finish
	reap 3 $!
}

test_a_byte_at_a_time_over_the_socket() {
	# shellcheck disable=SC2086 # a list
	exits 0 ktally record -o run -- ktally armnn --timeline -- \
		armnn_client connect bytewise hello='Armnn 33.1' ack directory network infer=3 $values
	has_known_values run
}

test_late_timeline_is_paired_by_position_or_left_unnamed() {
	armnn_client hello network=late network=late infer=1 >late
	armnn_client hello network network=odd infer=1 >again
	armnn_client hello network=odd infer=1 >odd
	for stream in late again odd; do
		ktally import $stream -o - | ktally report --json - >>reports
	done
	holds reports 'map(.spans | map({(.name): .total_ns}) | add | del(.inference)) ==
		[{first: 100, second: 200}, {first: 100, second: 200}, {"(unnamed)": 300}]' -s
}

test_burst_keeps_every_span_and_the_clients_pid() {
	exits 0 ktally record -o run -- ktally armnn --timeline -- sh -c \
		'echo $$ >pid; exec armnn_client connect hello ack network infer=1000'
	ktally export -f jsonl run >lines
	holds lines "map(select(.type == \"span\")) | length == 3000 and
		all(.pid == $(cat pid) and .tid == .pid and .time_ns >= $(head -1 err))" -s
}

# Usage: is_faulty MESSAGE STEP...
is_faulty() {
	message=$1
	shift
	armnn_client "$@" >stream
	exits 1 ktally import stream -o run
	has err "^ktally: stream, at byte [0-9]+: .*$message"
}

test_import_names_each_fault_and_keeps_the_rest() {
	is_faulty 'not a little-endian Arm NN' hex='23 21 2f 62 69 6e 2f 73 68'
	is_faulty 'magic' hex='00000000 04000000 01020304'
	[ ! -e run ] || fail 'what is no stream left a capture'
	is_faulty 'claims 4294967295 bytes' hello hex='0000000c ffffffff'
	is_faulty 'same UID' hello directory=overlap
	is_faulty 'not listed' hello directory=device
	is_faulty 'lies outside' hello hex='00000200 08000000 00000100 ff000000'
	is_faulty 'past the end' hello hex='00000104 06000000 01000000 0000'
	is_faulty 'cut short, 9 bytes' hello directory value=4:1 value=99:1 \
		hex='0000000c 01000000 00  01000000 00000000' value=4:2 hex='0000000c 0e000000 00'
	has err 'no directory lists'
	has err 'ends inside a number'
	has err 'no type that a client sends'
	ktally report --json run >report.json
	holds report.json ".counters[\"$runs\"].delta == 3"
}

test_nonsense_is_reported_and_drained() {
	head -c 2000000 /dev/zero >zeros
	exits 7 ktally armnn -- sh -c 'armnn_client connect hello ack directory value=4:5 \
		hex="0000000c ffffffff" file=zeros && exit 7'
	has err 'armnn_client \(pid [0-9]+\), at byte [0-9]+: a packet claims'
	prints 5 ktally get $runs
}

test_levels_sum_and_leave_and_clients_outlive_the_bridge() {
	start_bridge
	background armnn_client connect hello ack directory value=7:5 await=go value=7:1 value=7:1
	stayer=$!
	background armnn_client connect hello ack directory value=7:30 await=leave
	eventually total_is armnn_3d.level 35
	: >leave
	reap 0 $!
	prints 5 ktally get armnn_3d.level
	exits 0 ktally list --sets
	has out '^Slots +1 +3$'
	refuses 1 "taken by ktally (pid $bridge)" ktally armnn
	stop_bridge
	: >go
	reap 0 $stayer
}

test_bridge_waits_for_clients_that_outlive_the_command() {
	exits 3 ktally armnn -- sh -c 'armnn_client connect hello ack touch=in await=go directory \
		value=4:6 & until [ -e in ]; do sleep 0.1; done; (sleep 0.5; : >go) & exit 3'
	prints 6 ktally get $runs
	refuses 127 'cannot run' ktally armnn -- ./absent
}

test_other_users_are_served_only_on_request() {
	cp "$suite/armnn_client" .
	start_bridge
	as_nobody ./armnn_client connect hello directory value=4:1
	stop_bridge
	has said 'of user 65534, is not served'
	prints 0 ktally get $runs
	start_bridge --any-user
	as_nobody ./armnn_client connect hello ack directory value=4:1
	stop_bridge
	prints 1 ktally get $runs
}

run_tests
