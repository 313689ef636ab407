#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# A core's busy time is the time that its jobs cover, however they overlap.

# shellcheck source=lib.sh
. ./lib.sh

# Reads lines of "BEGIN END" in milliseconds, and leaves the report of such jobs in run.json.
# A job's end record says when it began, so the jobs reach the report in the order of the lines.
report_jobs() {
	awk 'BEGIN { print "start 0 100" }
		{ print "job", $2, "end", NR, "npu work begun=" $1 }
		END { print "stop 10000" }' | make_capture >run
	ktally report --json run >run.json 2>err
}

# Usage: busy_for MILLISECONDS 'BEGIN END'...
busy_for() {
	wanted_ms=$1
	shift
	printf '%s\n' "$@" | report_jobs
	holds run.json ".jobs.cores[0] | .busy_ns == ${wanted_ms}e6 and
		(.utilisation * 10000 | round) == $wanted_ms"
}

test_jobs_apart_add_up() {
	busy_for 35 '10 20' '20 25' '40 60'
	busy_for 35 '40 60' '20 25' '10 20'
}

test_overlapping_jobs_count_once_in_either_order() {
	busy_for 50 '10 40' '30 60'
	busy_for 50 '30 60' '10 40'
}

test_a_job_inside_another_adds_nothing_in_either_order() {
	busy_for 90 '20 30' '10 100'
	busy_for 90 '10 100' '20 30'
}

test_one_job_joins_several() {
	busy_for 80 '10 20' '30 40' '50 70' '80 100' '15 60'
}

test_scattered_jobs_agree_with_a_count_of_milliseconds() {
	awk 'BEGIN {
		for (i = 1; i <= 300; i++) {
			begin = 1 + i * i * 7919 % 9000
			print begin, begin + 1 + i * 31 % 60
		}
	}' >intervals
	report_jobs <intervals
	covered=$(awk '{ for (ms = $1; ms < $2; ms++) count += !seen[ms]++ } END { print count }' intervals)
	holds run.json ".jobs.cores[0].busy_ns == ${covered}e6"
}

# Old jobs are merged to bound the memory. These keep the core busy for 1 ms in every 4.
steady_jobs() {
	seq 3 4 7999 | awk '{ print $1, $1 + 1 }'
}

test_many_jobs_stay_exact() {
	steady_jobs | report_jobs
	holds run.json '.jobs.cores[0].busy_ns == 2000e6'
}

# The true figure is 500 ms before the long job and 6,000 ms in it.
test_a_job_that_began_among_merged_ones_is_estimated_closely() {
	{ steady_jobs && echo 2000 8000; } | report_jobs
	holds run.json '.jobs.cores[0].busy_ns - 6500e6 | fabs < 2e6'
}

test_a_job_that_ended_among_merged_ones_is_estimated_closely() {
	{ steady_jobs && echo 1000 2000; } | report_jobs
	holds run.json '.jobs.cores[0].busy_ns - 2750e6 | fabs < 2e6'
}

run_tests
