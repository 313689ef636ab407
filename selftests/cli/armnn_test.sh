#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# ktally armnn, with made-up streams.

# shellcheck source=with_module.sh
. ./with_module.sh
# shellcheck source=armnn.sh
. ./armnn.sh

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

test_burst_keeps_every_span_and_the_clients_pid() {
	exits 0 ktally record -o run -- ktally armnn --timeline -- sh -c \
		'echo $$ >pid; exec armnn_client connect hello ack network infer=1000'
	ktally export -f jsonl run >lines
	holds lines "map(select(.type == \"span\")) | length == 3000 and
		all(.pid == $(cat pid) and .tid == .pid and .time_ns >= $(head -1 err))" -s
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
