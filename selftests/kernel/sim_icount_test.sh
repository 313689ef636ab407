#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# The simulated accelerator's times, on a clock that the host's load cannot disturb.
# shellcheck disable=SC2016 # the variables are jq's

# shellcheck source=sim.sh
. ./sim.sh

# One core runs alice's jobs from 20 to 50 and to 80 ms, and then bob's, which came at 30 and 40.
test_two_processes_get_their_wait_run_and_share() {
	load ktally_sim cores=1
	record_and_report --per-job 'sim.npu0.cycles,sim.npu0.busy' -- sim_jobs \
		as=alice at=20000 job=big,30000 job=big,30000 wait -- \
		as=bob at=30000 job=small,10000 at=40000 job=small,10000 wait
	reports 'def ms(wanted): near(wanted * 1e6; 2e5);
		[owner("alice"), job("big") | .count == 2 and cycles == 60e6,
			(.wait | (.min_ns | ms(0)), (.max_ns | ms(30))),
			(.run | .min_ns, .max_ns | ms(30)),
			(.counts["sim.npu0.busy"].delta | ms(60)), (.share | near(0.75; 0.002))] +
		[owner("bob"), job("small") | .count == 2 and cycles == 20e6,
			(.wait | .min_ns, .max_ns | ms(50)), (.run | .min_ns, .max_ns | ms(10)),
			(.counts["sim.npu0.busy"].delta | ms(20)), (.share | near(0.25; 0.002))] +
		[counter("queue_depth").max == 3, (.driver_spans[] | select(.name == "load") |
			.total_ns | ms(20))]
		| length == 30 and all'
}

# Against a period of 10 ms, the cores' rhythms are shorter, equal, out of step, and longer.
test_utilisation_is_right_for_any_rhythm() {
	load ktally_sim cores=5
	record_and_report -p 10ms -- sim_jobs \
		core=0 at=20000 rhythm=500,2000,210 -- core=1 at=20000 rhythm=6000,10000,42 -- \
		core=2 at=20000 rhythm=3500,7000,60 -- core=3 at=20000 rhythm=35000,70000,6 -- \
		core=4 at=20000 job=solid,420000 wait
	reports '[range(5) as $core | counter("busy.core\($core)")] as $busy | .duration_ns as $ns |
		[0.105, 0.252, 0.21, 0.21, 0.42] as $seconds |
		all($busy[]; possible_load) and
		all(range(5); . as $i | $busy[$i].rate | near($seconds[$i] * 1e9 / $ns; 0.01)) and
		all(.jobs.cores[]; . as $core | .utilisation | near($busy[$core.core].rate; 0.01))
		and counter("busy").max <= 5 and all($busy[3, 4].max; near(1; 0.001))'

	# Every single reading is the time that the jobs had run by then.
	ktally export -o run.jsonl run
	holds run.jsonl 'map(select(.type == "job")) as $jobs | [
		range(1; 5) as $core | ($jobs | map(select(.core == $core))) as $own |
		.[] | select(.type == "sample") | .time_ns as $now |
		.values["sim.npu0.busy.core\($core)"] // empty |
		. - ([$own[] | [([$now - .time_ns, 0] | max), .duration_ns] | min] | add) | fabs
	] | length > 160 and max < 2e5' --slurp
}

# Only the backend's own longest period can see the wraps, as the capture never ticks.
test_the_cycle_register_wraps() {
	load ktally_sim cores=1
	record_and_report -p 1h --per-job sim.npu0.cycles -- sim_jobs job=long,10000000 wait
	reports 'counter("cycles").delta == 1e10 and (job("long") | cycles) == 1e10'
}

test_the_cycle_register_wraps_with_no_reader() {
	load ktally_sim cores=1
	sim_jobs job=long,6000000 wait
	prints 6000000000 ktally get sim.npu0.cycles
	sim_jobs job=long,15000000 wait
	exits 0 ktally metrics sim.npu0.cycles
	has out '^ktally_sim_cycles_total.* 21000000000$'
}

# The counter is the time of its reading, so each job's count is its run time.
test_another_backends_counter_is_interpolated() {
	load ktally_sim cores=1
	background clock_backend
	eventually ktally get test.clock
	record_and_report -a -p 10ms --per-job test.clock -- sim_jobs \
		at=13000 job=long,47000 job=short,2000 wait
	reports '(job("long") | .counts["test.clock"].delta - .run.total_ns | near(0; 1000)) and
		job("short").counts["test.clock"].delta == null'
}

test_a_killed_owners_job_runs_to_its_end() {
	load ktally_sim cores=1
	record_and_report -p 5ms -- sim_jobs \
		as=victim at=20000 job=running,50000 job=queued,50000 at=40000 die -- at=100000
	reports '(counter("busy") | possible_load and (.delta | near(50e6; 1e5)))
		and (counter("queue_depth") | .max == 1 and .last == 0)
		and (owner("victim") | .cancelled == 1 and (.run.total_ns | near(50e6; 1e5)))'
}

run_tests
