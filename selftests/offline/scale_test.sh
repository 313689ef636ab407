#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Small captures that would take minutes if any step went with the square of their size.

# shellcheck source=lib.sh
. ./lib.sh

# Tens of times what they need under emulation.
in_bounded_time() {
	prlimit --cpu=60 "$@"
}

test_spans_that_all_begin_at_once() {
	awk 'BEGIN {
		for (i = 0; i < 1000; i++)
			events = events " B:1:1"
		print "start 1 1"
		while (n++ < 65)
			print "events 2 1 1" events
		print "stop 2"
	}' | make_capture >run
	exits 0 in_bounded_time ktally export -o run.pftrace run
	same 65000 "$(grep -aoF cut_short run.pftrace | wc -l)"
}

test_reports_in_the_middle_of_a_wide_tick() {
	awk 'BEGIN {
		print "start 1 1"
		for (id = 1; id <= 10000; id++)
			print "counter 1", id, "test.n" id, 0
		for (id = 1; id <= 10000; id++)
			print "more 2", id "=1"
		print "reported 2 1=3"
	}' | make_capture >run
	echo 'reported 2' | make_capture | tail -c 16 >reports
	for _ in $(seq 19); do
		cat reports reports >twice
		mv twice reports
	done
	cat reports >>run
	exits 0 in_bounded_time ktally export -o run.csv run
	same 10002 "$(wc -l <run.csv)"
	same '3,2 3,1' "$(grep -F ,test.n1, run.csv | cut -d , -f 4,5 | xargs)"
}

run_tests
