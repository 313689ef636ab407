#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# The Perfetto export, as protoc decodes it.

# shellcheck source=lib.sh
. ./lib.sh
# shellcheck source=perfetto.sh
. ./perfetto.sh

# Usage: lines_are FILE <<-END
lines_are() {
	diff -u - "$1"
}

test_fields_have_perfettos_numbers() {
	make_capture >run <<-END
		start 1 1
		counter 1 7 test.heat 9 gauge units=K
		name 1 10 1 Backend Name
		events 2 10 11 T:5 B:1:1 J:6 E:2
		stop 2
	END
	ktally export -f perfetto - <run | protoc --decode_raw | tr -s ' \n' ' ' >raw
	has raw '^1 \{ 6 \{ 1 \{ 1: 3 2: 1000000 \} 1 \{ 1: 1 2: 0 \} 2: 3 \} 10: 1 \}'
	has raw ' 60 \{ 1: 1 2: "test.heat" 8 \{ 6: "K" \} 14: "Name" \}'
	has raw ' 8: 1000000 10: 1 11 \{ 9: 4 11: 1 30: 9 \} 58: 3 '
	has raw ' 3 \{ 1: 10 6: "app" \}'
	has raw ' 4 \{ 1: 10 2: 11 5: "app" \} 5: '
	has raw ' 11 \{ 4 \{ 3: 5 10: "tag" \} 9: 1 11: 2 22: "Backend" 23: "Name" 47: 0x0+6 \}'
}

test_counters_keep_the_ends_of_each_run() {
	make_capture >run <<-END
		start 0 10
		counter 0 7 test.sent 1000 units=kB times=1/1000
		counter 0 8 test.level 0 gauge polled stale
		sample 0 7=1000 8=0?
		sample 10 7=1500
		reported 12 8=-3
		sample 20 7=1500 8=-3?
		sample 30 7=1500
		sample 40 7=2000 8=-3
		stop 40
	END
	decode
	lines_are tracks <<-END
		1 "test.sent" "kB" description:"Name"
		2 "test.level" description:"Name"
	END
	lines_are events <<-END
		0 1 COUNTER 1
		10 1 COUNTER 1.5
		12 2 COUNTER -3
		30 1 COUNTER 1.5
		40 1 COUNTER 2
		40 2 COUNTER -3
	END
}

# Perfetto sorts by time and keeps the file's order among equals, as sort -s does.
test_spans_nest_even_at_equal_times() {
	make_capture >run <<-END
		start 0 10
		name 0 10 1 Cpu outer
		name 0 10 2 Npu inner
		name 0 10 3 Cpu empty
		name 0 10 4 mW power
		events 9 10 11 B:1:1 B:1:2 B:1:3 E:1 I:1:3 M:1.5:4 M:2:4 E:2 B:2:2 E:3 J:70 E:3
		events 9 10 11 T:4 B:5:1
		stop 9
	END
	decode
	sort -s -n -k 1,1 events >sorted
	lines_are sorted <<-END
		1 1 BEGIN "Cpu" "outer" flow_ids:70
		1 1 BEGIN 1.5 "power (mW)" 2 "power (mW) #2" "Npu" "inner"
		1 1 BEGIN "Cpu" "empty"
		1 1 END
		1 1 INSTANT "Cpu" "empty"
		2 1 END
		2 1 BEGIN "Npu" "inner"
		3 1 END
		3 1 END
		5 1 BEGIN 4 "tag" true "cut_short" "Cpu" "outer"
		9 1 END
	END
}

test_an_async_span_gets_a_track_and_leaves_the_others_in_order() {
	make_capture >run <<-END
		start 0 10
		name 0 10 1 Cpu outer
		name 0 10 2 Cpu moved
		name 0 10 3 Cpu leaf
		events 9 10 11 B:1:1 B:1:2 B:1:3 E:2:11/2 U:0:11/0 E:3:11/1 E:5:11/0
		stop 9
	END
	decode
	has tracks '^2 "async"'
	sort -s -n -k 1,1 events >sorted
	lines_are sorted <<-END
		1 2 BEGIN "Cpu" "moved"
		1 1 BEGIN "Cpu" "outer"
		1 1 BEGIN "Cpu" "leaf"
		2 1 END
		3 2 END
		5 1 END
	END
}

test_a_pile_of_abandoned_spans_buries_no_later_one() {
	{
		printf '%s\n' 'start 0 10' 'name 0 10 1 Cpu abandoned' 'name 0 10 2 Cpu work'
		seq 0 299 | awk '{ print "events 999 10 11 B:" 2 * $1 ":1 B:" 2 * $1 ":2",
			"E:" 2 * $1 + 1 ":11/" 3 * $1 + 1 }'
		echo 'stop 999'
	} | make_capture >run
	decode
	sort -s -n -k 1,1 events | awk '$3 == "BEGIN" && ++depth[$2] > most { most = depth[$2] }
		$3 == "END" { depth[$2]-- } /BEGIN.*work/ { work++ } END { print most, work }' >figures
	consists_of figures '250 300'
	exits 0 ktally report --json --tree run
	holds out '.tree | length == 32 and (map(.count) | add) == 600 and (map(.cut) | add) == 300'
}

test_overlapping_jobs_keep_their_durations() {
	make_capture >run <<-END
		start 0 10
		driver_span 4 end 1 npu dma id=70 begun=3
		job 5 end 1 npu first id=70 queued=1 begun=2 pid=10 comm=app
		job 7 end 2 npu second id=71 begun=4
		job 8 end 3 npu third id=72 begun=5
		job 9 end 4 npu dropped id=73 queued=6
		stop 9
	END
	decode
	lines_are tracks <<-END
		1 "npu"
		2 "npu core 0 driver" parent_uuid:1
		3 "npu queue" parent_uuid:1
		4 "npu core 0" parent_uuid:1
		5 "npu core 0" parent_uuid:1
	END
	lines_are events <<-END
		3 2 BEGIN 70 "job" "npu" "dma" flow_ids:70
		4 2 END
		1 3 BEGIN 70 "job" "queue" "first"
		2 3 END
		2 4 BEGIN 1000000 "wait_ns" 70 "job" "app" "owner" 10 "pid" "npu" "first" flow_ids:70
		5 4 END
		4 5 BEGIN 0 "wait_ns" 71 "job" "npu" "second" flow_ids:71
		7 5 END
		5 4 BEGIN 0 "wait_ns" 72 "job" "npu" "third" flow_ids:72
		8 4 END
		6 3 BEGIN true "never_ran" 73 "job" "queue" "dropped" flow_ids:73
		9 3 END
	END
}

test_loss_and_a_cut_are_marked() {
	make_capture >run <<-END
		start 0 10
		sample 10
		loss 40 2 0
		sample 40
		sample 50
		loss 70 2 1
	END
	decode
	has err 'cut short'
	lines_are events <<-END
		10 1 BEGIN 2 "missed" "loss"
		40 1 END
		50 1 BEGIN 1 "lost" "loss"
		70 1 END
		70 1 INSTANT "capture cut short"
	END
}

# Its packet is larger than the output's buffer, and its sizes take up to three bytes.
test_a_span_with_many_long_annotations() {
	make_capture >run <<-END
		start 1 1
		name 1 10 1 us $(printf %0200d 0)
		events 2 10 11 B:1:1 $(seq -f M:%g:1 -s ' ' 1000) E:2
		stop 2
	END
	decode
	same 1000 "$(grep -c double_value decoded)"
	has events ' 1000 "0{200} \(us\) #1000" "us" "0{200}"$'
}

test_names_stay_text() {
	name=$(printf '"<b>\033[2J\377')
	make_capture >run <<-END
		start 0 10
		name 0 10 1 $name $name
		events 2 10 11 comm=$name B:1:1 M:1:1 E:2
		job 3 end 1 $name $name begun=2 comm=$name
		stop 3
	END
	decode
	lacks decoded '\\033|\\377'
	grep -Fo '\"<b>\\x1b[2J\357\277\275' decoded | wc -l >count
	consists_of count 13
}

test_a_full_disk_is_a_failure() {
	printf 'start 0 10\nstop 1\n' | make_capture >run
	refuses 1 'No space left' ktally export -f perfetto -o /dev/full run
}

run_tests
