#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A span's whole way to the file: all that the machine does while "ktally record" runs a program
# that makes spans flat out. The cost of one is the slope between two sizes, so it leaves out
# starting and stopping. The file must have every span, so a run that loses some is repeated.

# shellcheck source=../bench.sh
. bench.sh

usual=30000 tenfold=300000

cost_of() {
	local ns

	for _ in 1 2 3 4 5; do
		rm -f run.ktally
		ns=$(busy_time ktally record -o run.ktally -- make_spans "$1")
		ktally report --json run.ktally >report.json
		jq -e "[.spans[].count] | add == $1" report.json >/dev/null && echo "$ns" && return
		jq -e '.lost_spans > 0' report.json >/dev/null || break
	done
	fail "the capture lacks some of $1 spans"
}

cost_of 1 >/dev/null
few=$(cost_of $usual)
many=$(cost_of $tenfold)
print_result $(((many - few) / (tenfold - usual))) ns span_path.ktally
print_result "$few" ns span_path.record.usual
print_result "$many" ns span_path.record.tenfold
