#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The same as span_path.sh for LTTng-UST: the program, the kernel and the daemons, until the
# session has stopped and its trace is whole. Its buffer is as large as that of "ktally record".

# shellcheck source=../bench.sh
. bench.sh

[[ ${LTTNG_HOME-} == "$PWD" ]] || exec with-lttng.sh "$0"

few_spans=5000 many_spans=55000

cost_of() {
	local events

	lttng --quiet create --output "$PWD/trace$1"
	lttng --quiet enable-channel --userspace --subbuf-size 1M --num-subbuf 16 spans
	lttng --quiet enable-event --userspace --channel spans 'bench:*'
	lttng --quiet start
	busy_time sh -c "make_lttng_spans $1 && lttng --quiet stop"
	lttng --quiet destroy
	events=$(babeltrace2 "trace$1" --component sink.utils.counter --params step=+0 |
		awk '/ Event messages?$/ { print $1 }')
	((events == 2 * $1)) || fail "the trace has $events events of $1 spans"
}

cost_of 1 >/dev/null
few=$(cost_of $few_spans)
many=$(cost_of $many_spans)
print_result $(((many - few) / (many_spans - few_spans))) ns span_path.lttng
