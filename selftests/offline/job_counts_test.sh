#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Per-job counts, shares and utilisation, from captures with chosen contents.
# shellcheck disable=SC2016 # the variables are jq's

# shellcheck source=lib.sh
. ./lib.sh

# Usage: job BEGIN END NAME BEGIN-VALUES END-VALUES
job() {
	echo "job $1 begin $1 npu $3 $4"
	echo "job $2 end $1 npu $3 begun=$1 $5"
}

# Makes the capture "run" from lines in any order, and run.json with its events.
make_report() {
	sort -s -k2,2g | make_capture >run
	ktally report --json --events run >run.json 2>err
}

# Usage: counts KEY WANTED
# WANTED maps the jobs' names to their raw figures, as the events give them.
counts() {
	holds run.json '[.events[] | select(.type == "job") | {(.name): .counts[$key]}] | add == '"$2" \
		--arg key "$1"
}

# A steady 5 W, in microjoules, is read each 10 ms.
test_a_polled_counter_is_interpolated_or_unknown() {
	{
		echo 'start 0 10'
		echo 'counter 0 1 board.energy 0 polled units=mJ times=1/1000'
		for time in $(seq 10 10 200); do
			echo "reported $time 1=$((time * 5000))"
		done
		job 12 14 short 1=50000 1=50000
		job 19 21 across 1=50000 1=100000
		job 34 57 medium 1=150000 1=250000
		job 63 188 long 1=300000 1=900000
		job 191 205 last 1=950000 1=1000000
		echo 'stop 206'
	} | make_report
	counts board.energy '{short: null, across: null, medium: 115000, long: 625000, last: null}'
	holds run.json '.jobs.names | map({(.name): .counts["board.energy"]}) | add |
		.long == {delta: 625000, scaled_delta: 625, jobs: 1, stale: 0} and
		.short == {delta: null, scaled_delta: null, jobs: 0, stale: 1}'
	exits 0 ktally report run
	has out '^medium +npu +board.energy +1 +115 +115 +mJ$'
	has out '^short +npu +board.energy +0 +unknown +unknown +mJ$'
	has out '^Note: 3 per-job figures left out as unknown'
}

# The counter gains 1000 a millisecond, but only during the job. Interpolation would give 15000.
test_a_burst_between_coarse_readings_is_unknown() {
	make_report <<-END
		start 0 10
		counter 0 1 a.work 0 polled
		reported 10 1=0
		reported 20 1=5000
		reported 30 1=15000
		reported 40 1=20000
		$(job 15 35 burst 1=0 1=15000)
		stop 41
	END
	counts a.work '{burst: null}'
}

test_readings_taken_for_a_job_are_exact() {
	make_report <<-END
		start 0 10
		counter 0 1 a.work 0 polled
		unasked 1 1=100
		$(job 2 4 pushed 1=100 1=177)
		unasked 3 1=177
		$(job 5 6 not_pushed 1=177 1=177)
		reported 10 1=300
		stop 11
	END
	counts a.work '{pushed: 77, not_pushed: null}'
}

test_a_missed_wrap_makes_a_count_unknown() {
	make_report <<-END
		start 0 10
		counter 0 1 a.work 0 polled
		unasked 1 1=0
		$(job 2 101 wrapped 1=0 1=9)
		reported 99 1=8?
		unasked 100 1=9
		stop 102
	END
	counts a.work '{wrapped: null}'
}

test_a_gauge_gives_its_mean_level() {
	make_report <<-END
		start 0 10
		counter 0 1 board.heat 45 gauge polled units=C
		counter 0 2 app.depth 0 gauge absent
		reported 10 1=45
		$(job 2 4 flat '1=45 2=0!' '1=45 2=0!')
		$(job 10 30 ramp '1=45 2=6' '1=55 2=6')
		reported 20 1=50
		reported 30 1=55
		$(job 32 34 jump 1=55 1=55)
		reported 40 1=90
		stop 41
	END
	counts board.heat '{flat: 45, ramp: 50, jump: null}'
	counts app.depth '{flat: null, ramp: 6, jump: null}'
	holds run.json '.jobs.processes[0].counts["board.heat"] |
		(.mean * 22 | round) == 45 * 2 + 50 * 20 and .jobs == 2 and .stale == 1'
	exits 0 ktally report run
	has out '^JOB +BACKEND +GAUGE +JOBS +MEAN +UNITS$'
	has out '^flat +npu +board.heat +1 +45 +C$'
	has out '^jump +npu +board.heat +0 +unknown +C$'
}

test_a_sum_of_cores_needs_them_all() {
	make_report <<-END
		start 0 10
		counter 0 1 a.work.core0 0 core=0/2
		counter 0 2 a.work.core1 0 core=1/2
		$(job 1 2 part '1=0 2=0' '1=5 2=0?')
		$(job 3 4 whole '1=5 2=0' '1=6 2=2')
		stop 5
	END
	holds run.json '.jobs.names | map(.counts["a.work"].delta) == [null, 3]'
}

test_one_users_jobs_do_not_pass_for_the_device() {
	make_report <<-END
		start 0 10 user=1000
		$(job 10 35 own)
		stop 100
	END
	holds run.json '(.jobs.processes[0] | .share == null and .own_share == 1) and
		(.jobs.cores[0] | .utilisation == null and .own_utilisation == 0.25)'
	exits 0 ktally report run
	has out '^These are only the jobs of user 1000\.'
	has out ' SHARE OF OWN$'
	has out ' OWN UTILISATION$'
}

test_lost_job_records_make_share_and_utilisation_unknown() {
	for cause in jobs_without_counts=2 jobs_without_counts=1; do
		make_report <<-END
			start 0 10
			$(job 10 35 seen)
			loss 50 0 0 0 2 $cause
			stop 100
		END
		jq -c '[.jobs.names[0].share, .jobs.cores[0].utilisation]' run.json
	done >figures
	consists_of figures '[1,0.25]
[null,null]'
}

run_tests
