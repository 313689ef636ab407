#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The shortest period at which "ktally record" misses no tick and loses no record in 200 ms, while
# a program counts on the same CPUs: when it writes the file as it goes, and as a flight recorder.

# shellcheck source=../bench.sh
. bench.sh

# Usage: holds NAME MICROSECONDS [OPTION]
holds() {
	# Freeing the last run's pages keeps interrupts off for longer than the shortest period.
	rm -f capture
	sleep 0.1
	ktally record -o capture -d 200ms -p "$2us" -e "ktally_bench.$1" "${@:3}" 2>log ||
		fail "$(<log)"
	ktally report --json capture >report.json 2>log || fail "$(<log)"
	jq -e '[.counters | with_entries(select(.key | test("core")))[].delta] |
		min > 0 and max - min <= 1' report.json >/dev/null || fail "the totals are wrong"
	jq -e ".missed + .lost == 0 and .samples >= 199000 / $2" report.json >/dev/null
}

# Usage: shortest_period NAME [OPTION]
shortest_period() {
	local period

	for period in 10 15 20 30 50 100 200 500 1000 2000 5000 10000; do
		if holds "$1" $period "${@:2}"; then
			echo $period
			return
		fi
	done
	fail "no period holds for ktally_bench.$1"
}

trap 'jobs -p | xargs -r kill' EXIT
for counters in 8 64; do
	keep_counting "paced$counters" $counters &
	until ktally get "ktally_bench.paced$counters.core0" >/dev/null 2>&1; do
		kill -0 $! 2>/dev/null || fail "the counting program has ended"
		sleep 0.01
	done
	period=$(shortest_period "paced$counters")
	print_result "$period" us "shortest_period.$counters.file"
	period=$(shortest_period "paced$counters" --flight)
	print_result "$period" us "shortest_period.$counters.ring"
	kill $!
done
