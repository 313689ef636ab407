#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# A backend's counters and jobs, as get, list, record and perf see them.

# shellcheck source=perf.sh
. ./perf.sh

# Usage: start_backend MODE READING
start_backend() {
	echo "$2" >reading
	background cli_backend "$1"
	backend=$!
	eventually [ -e ready ]
}

level_is() {
	polls ktally get test.level
	consists_of out "$1"
	is_empty err
}

# Usage: hears_refusal STATUS COMMAND...
# A reader that hears nothing for half a second goes on without a word, and is then run again.
hears_refusal() {
	retry_if_stalled names_the_backend "$@"
	same "$1" "$status"
}

names_the_backend() {
	shift
	rm -f run
	status=0
	"$@" >out 2>err || status=$?
	grep -q mock err
}

# Usage: refuses_to_record OPTION...
refuses_to_record() {
	hears_refusal 1 ktally record -o run -d 1ms "$@"
	says_only mock
	[ ! -e run ] || fail 'a refused recording left a file'
}

# Usage: was_polled KEY TOTAL
# Looking there polls nothing.
was_polled() {
	[ "$(grep -Ec "^(total: +$2|stale: +no)\$" "$debugfs/counters/$1")" = 2 ]
}

test_get_and_list_poll_the_backend() {
	start_backend serve 41
	level_is 41
	echo 42 >reading
	polls ktally list 'test.*'
	has out '^test.level +42 '
	lacks out stale
	echo 43 >reading
	polls ktally list --json test.level test.pushed test.work
	holds out 'map([.value, .source, .stale]) ==
		[[43, "polled", false], [9, "pushed", false], [0, "inline", false]]'
}

test_values_of_a_stuck_backend_are_stale() {
	start_backend serve 41
	level_is 41
	kill -STOP $backend
	echo 42 >reading
	prints 41 ktally get test.level
	has err 'last value known'
	exits 0 ktally list 'test.*'
	has out '^test.level +41 \(stale\)'
	has out '^test.work +0  '
	exits 0 ktally list --json test.level
	holds out '.[0].stale'
	kill -CONT $backend
	level_is 42
}

test_refusal_fails_only_a_chosen_counter() {
	start_backend refuse 0
	refuses_to_record -e test.level
	refuses_to_record -e 'armnn*' --per-job test.ticks
	hears_refusal 0 ktally record -o run -d 1ms
	has err 'mock.*will be stale'
	hears_refusal 0 ktally get test.level
	has err 'there is no value: .*mock'
}

test_spans_and_jobs_are_recorded_by_default() {
	ktally record -o run -- cli_backend work
	ktally report --json run >run.json
	holds run.json '[.spans[].name, .jobs.names[].name] == ["submit", "step"]'
	ktally record -o run --no-spans -- cli_backend work
	lacks run 'submit|step'
}

test_per_job() {
	exits 0 ktally record -o run -p 1h -e test.level --per-job test.work --per-job test.wrok \
		-- cli_backend work
	consists_of err "ktally: no counter matches 'test.wrok'; did you mean 'test.work'?"
	refuses 1 'no counter matches' ktally record -o other --per-job test.wrok
	ktally report --json run >run.json
	holds run.json '.jobs.names[0].counts | map_values(.delta) == {"test.work": 7}'
}

test_perf_polls_the_backend() {
	start_backend serve 40
	hold_event test.level,test.ticks,test.pushed
	eventually was_polled test.ticks 40
	echo 42 >reading
	eventually was_polled test.ticks 42
	release_event
	column 1
	same '42 2 9' "$values"
}

run_tests
