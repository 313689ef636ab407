#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Runs helpers/time_spans.cpp, which has the method, with LTTng-UST recording into a snapshot
# session. That is its cheapest way, as nothing drains its buffers.

# shellcheck source=../bench.sh
. bench.sh

[[ ${LTTNG_HOME-} == "$PWD" ]] || exec with-lttng.sh "$0"

lttng --quiet create --snapshot --output "$PWD/trace"
lttng --quiet enable-event --userspace 'bench:*'
lttng --quiet start
time_spans
lttng --quiet snapshot record
babeltrace2 trace | tail -n 2 | grep -q 'bench:begin.* number = 0 ' ||
	fail "LTTng's snapshot lacks the last span"
