#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# The code and the commands of docs/drivers.md and docs/backends.md.

# shellcheck source=with_module.sh
. ./with_module.sh

test_a_driver_is_visible_in_perf() {
	ln -s "$suite/guide/mydev.ko" .
	finally 'rmmod mydev'
	exits 0 sh -e "$suite/guide/try.sh"
	has err '^ *6 +B +ktally/mydev.bytes_written/'
}

test_a_backend_reports_its_jobs() {
	ln -s "$suite/guide/mynpu.ko" .
	finally 'rmmod mynpu'
	exits 0 sh -e "$suite/guide/try_jobs.sh"
	exits 0 ktally report --json jobs.ktally
	holds out '[.jobs.names[] | .name, .count, .counts["mynpu.cycles"].delta] == ["write", 1, 1000]
		and [.driver_spans[].name] == ["compute"]'
}

test_both_work_without_ktally() {
	eventually rmmod ktally
	finally "insmod '$suite/ktally.ko'"
	load guide/absent/mydev
	load guide/absent/mynpu
	[ -c /dev/mydev ]
	[ -c /dev/mynpu ]
	echo hello >/dev/mydev
	echo go >/dev/mynpu
}

test_a_process_is_a_backend() {
	background "$suite/guide/queue_backend"
	eventually ktally get server.queue
	polls ktally get server.queue
	consists_of out 7
}

run_tests
