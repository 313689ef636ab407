#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# The files in debugfs, their agreement with the other readers, and unloading the module.

# shellcheck source=perf.sh
. ./perf.sh

# Usage: start_provider STEP...
# Sets $provider to a process that has taken the steps, and ends once there is a file finish.
start_provider() {
	rm -f ready
	background cli_count "$@" touch ready await finish
	provider=$!
	eventually [ -e ready ]
}

test_directory() {
	ktally define test Level --gauge --units °C --multiplier 1/10
	ktally set test.level -7
	start_provider define hits add 12
	has $debugfs/directory '^ +ID KEY +TOTAL  KIND +SOURCE PROVIDERS  UNITS$'
	has $debugfs/directory '^ +4 armnn_runtime.inferences_run +0  counter inline +0  inferences$'
	has $debugfs/directory ' test.level +-7  gauge +inline +0  1/10 °C$'
	has $debugfs/directory ' test.hits +12  counter inline +1 '
}

test_directory_of_many_pages() {
	ktally define test Gone --cores 3
	ktally define test Wide --cores 300
	ktally prune test.gone
	seq -f test.wide.core%g 0 299 >keys
	dd if=$debugfs/directory bs=100 | grep -o 'test\.[a-z0-9.]*' | cmp - keys
}

test_counter() {
	ktally define test Hits --units hits --multiplier 1/8 --set Main \
		--description "$(printf 'two\nlines')"
	cli_count use test.hits add 1000
	rm -f ready
	background taskset -c $last_cpu cli_count use test.hits add 30 touch ready await finish
	eventually [ -e ready ]
	tr -s ' ' <$debugfs/counters/test.hits >shown
	for line in 'key: test.hits' 'name: Hits' 'category: test' 'set: Main' 'units: hits' \
		'description: two\\x0alines' 'kind: counter' 'multiplier: 1/8' 'owner: processes' \
		'total: 1030' 'settled: 1000' ' 0 0' " 30 $last_cpu" " 30 [0-9]+ $! 0 cli_count"; do
		has shown "^$line\$"
	done
}

test_providers() {
	load ktally_test
	name=$(printf 'a\033[2J\nb\377')
	ln -s "$(command -v cli_count)" "$name"
	background "./$name" define hits define misses touch ready await finish
	eventually [ -e ready ]
	has $debugfs/providers '^COUNTERS SLAB_KIB +ID +PID +UID  NAME$'
	has $debugfs/providers "^ +2 +[1-9][0-9]* +[0-9]+ +$! +0  "'a\\x1b\[2J\\x0ab\\xff$'
	has $debugfs/providers ' - +driver '
	: >finish
	reap 0 $!
	lacks $debugfs/providers " $! +0  a"
}

test_backends() {
	background cli_backend serve
	backend=$!
	eventually [ -e ready ]
	has $debugfs/backends "^process +4 +0 +0 off .* $backend +0  mock\$"
	hold_event test.level
	eventually grep -Eq '^process +4 +1 +10000000 off .* mock$' $debugfs/backends
	release_event
	kill $backend
	reap 143 $backend
	lacks $debugfs/backends mock
	has $debugfs/directory ' test.level +unknown  gauge +polled +0 '
}

test_captures() {
	same '' "$(cat $debugfs/captures)"
	ktally define test Wide --cores 2
	background ktally record -o run -e 'test.*' -p 1ms --ring 8K
	eventually [ -s run ]
	kill -STOP $!
	eventually grep -q ' lost: [1-9]' $debugfs/captures
	cat $debugfs/captures >shown
	for line in 'state: running' 'period_ns: 1000000' 'samples: [1-9][0-9]*' \
		'timer_ns: [1-9][0-9]*' 'ring: [1-9][0-9]{3,} of [0-9]+' 'missed: [0-9]+' \
		'selection: test.wide.core0 test.wide.core1' 'counters: 2'; do
		has shown "^  $line\$"
	done
	ktally reset
	has $debugfs/captures '^  state: stopped$'
}

test_files_are_for_root() {
	prints "$(printf '400\n%.0s' 1 2 3 4 5)" stat -c %a $debugfs/directory $debugfs/providers \
		$debugfs/backends $debugfs/captures $debugfs/counters/armnn_runtime.network_loads
}

test_file_held_open_across_a_prune() {
	ktally define test Hits
	ktally define test Wide --cores 100
	exec 6<$debugfs/counters/test.hits 7<$debugfs/directory
	read -r _ <&7
	ktally prune
	[ ! -e $debugfs/counters/test.hits ] || fail 'the file outlived its counter'
	ktally define test Hits --units other
	exits 1 cat <&6
	is_empty out
	exits 0 cat <&7
	has out 'test.hits .*other$'
}

test_file_held_open_across_an_unregister() {
	load ktally_test
	exec 6<$debugfs/counters/testdrv.secrets 7<$debugfs/providers
	rmmod ktally_test
	exits 0 cat <&6
	has out '^total: +7$'
	has out '^owner: +driver, private$'
	exits 0 cat <&7
	lacks out driver
}

test_everything_else_works_unmounted() {
	finally 'mount -t debugfs none /sys/kernel/debug'
	umount /sys/kernel/debug
	ktally define test Hits
	counts 5 -e test.hits -- ktally record -o run -- cli_count use test.hits add 5
	exits 0 ktally report run
	has out '^test.hits +5 '
	prints 5 ktally get test.hits
	prints 'Pruned 1 counter.' ktally prune test.hits
}

# shellcheck disable=SC2016 # the inner shell expands it
test_all_readers_agree() {
	ktally define test Hits
	background sh -c 'until [ -e finish ]; do
		ktally get test.hits; sed -n "s/^total: *//p" "$0"; done' \
		$debugfs/counters/test.hits >readings
	reader=$!
	eventually [ -s readings ]
	# The workload goes on once the reader has seen its first third, or that wait has failed.
	background eval 'trap ": >seen" EXIT; eventually grep -qx 120000 readings'
	counts 360000 -e test.hits -- ktally record -o run -p 1ms -- \
		sh -c 'perf_load tree; cli_count await seen; perf_load tree; perf_load tree'
	reap 0 $!
	: >finish
	reap 0 $reader
	exits 0 ktally report run
	has out '^test.hits +360000 '
	prints 360000 ktally get test.hits
	has $debugfs/counters/test.hits '^total: +360000$'
	sort -c -n readings
}

refuses_to_unload() {
	exits 1 rmmod ktally
	has err 'is in use$'
}

test_module_stays_while_anything_is_open() {
	ktally define test Level --gauge
	for event in armnn_runtime.inferences_run test.level; do
		hold_event $event
		refuses_to_unload
		release_event
	done
	refuses_to_unload 7<>/dev/ktally
	refuses_to_unload 7<$debugfs/directory
	refuses_to_unload 7<$debugfs/counters/test.level
	start_provider define hits
	refuses_to_unload
	: >finish
	reap 0 $provider

	# Not even sysfs, whose open files hold no module, may be left with anything to call.
	exec 7<$pmus/ktally/events/test.hits
	eventually rmmod ktally
	finally "insmod $suite/ktally.ko"
	exits 1 cat <&7
	for path in /dev/ktally $debugfs $pmus/ktally $pmus/ktally_sys; do
		[ ! -e "$path" ] || fail "$path outlived the module"
	done
}

test_module_counts_again_after_a_reload() {
	ktally define test Hits
	counts 5 -e test.hits -- cli_count use test.hits add 5
}

run_tests
