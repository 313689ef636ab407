#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A span's whole way to the file: all that the machine does while "ktally record" runs a program
# that makes spans flat out. The cost of one is the slope between two sizes, so it leaves out
# starting and stopping. The file must have every span.

# shellcheck source=../bench.sh
. bench.sh

usual=30000 tenfold=300000

cost_of() {
	rm -f run.ktally
	busy_time ktally record -o run.ktally -- make_spans "$1"
	ktally report --json run.ktally |
		jq -e --argjson made "$1" '.lost_spans == 0 and [.spans[].count] == [$made]' >/dev/null ||
		fail "the capture lacks some of $1 spans"
}

cost_of 1 >/dev/null
few=$(cost_of $usual)
many=$(cost_of $tenfold)
figure $(((many - few) / (tenfold - usual))) ns span_path.ktally
figure "$few" ns span_path.record.usual
figure "$many" ns span_path.record.tenfold
