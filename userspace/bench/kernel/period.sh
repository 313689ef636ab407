#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The shortest period at which "ktally record" misses no tick and loses no record, while it
# follows a program from its start to its end and writes the file on the same CPUs.

# shellcheck source=../bench.sh
. bench.sh

milliseconds=100

# Usage: holds COUNTERS MICROSECONDS
holds() {
	ktally record -o capture -p "$2us" -e "bench.paced$1*" -- count_for "$1" $milliseconds \
		2>log || fail "$(<log)"
	ktally report --json capture >report
	jq -e "[.counters[].delta] | add == $1 * $milliseconds" report >/dev/null ||
		fail "the totals are wrong"
	jq -e '.missed + .lost == 0' report >/dev/null
}

for counters in 8 64; do
	for period in 10 15 20 30 50 100 200 500 1000 2000 5000 10000; do
		if holds $counters $period; then
			figure $period us "shortest_period.$counters"
			continue 2
		fi
	done
	fail "$counters counters hold no period"
done
