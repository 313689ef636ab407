#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# ktally doctor: each fault is named, and its fix cures it.

# The tests mount over system files, which must not outlast them.
[ "${1-}" = --unshared ] || exec unshare --mount "$0" --unshared

# shellcheck source=with_module.sh
. ./with_module.sh

clocksource=/sys/devices/system/clocksource/clocksource0

# Usage: finds STATUS CHECK VERDICT REGEX [WRAPPER...]
# No other check may find a fault. Leaves the check's fix in $fix.
finds() {
	wanted=$1 check=$2 verdict=$3 text=$4
	shift 4
	exits "$wanted" "$@" ktally doctor
	has out "^$check +$verdict +.*$text"
	fix='' current=''
	while read -r first second rest; do
		[ "$first" = fix ] || current=$first
		[ "$first $current" != "fix $check" ] || fix="$second $rest"
		[ "$second" != fault ] || same "$check" "$first"
	done <out
}

apply_fix() {
	eval "${fix#as root, run: }"
}

# Usage: cover PATH TEXT
# Makes a file read as the text until the test ends.
cover() {
	echo "$2" >"${1##*/}"
	mount --bind "${1##*/}" "$1"
	finally "umount $1"
}

empty() {
	mount -t tmpfs -o mode=755 none "$1"
	finally "umount $1"
}

restore_device_later() {
	finally "$(stat -c 'chgrp %g %n; chmod %a %n' /dev/ktally)"
}

test_every_check_is_made() {
	finds 0 module ok 'loaded, with ABI 1'
	same 'module device quotas rseq clock debugfs perf' "$(grep -o '^[a-z]*' out | xargs)"
	lacks out unknown
	is_empty err
}

test_module_is_not_loaded() {
	empty /sys/class/misc
	empty /dev
	finds 1 module fault 'not loaded'
	has out 'fix .*insmod'
	has out '^device +unknown'
}

test_service_is_disabled() {
	finally 'ktally enable'
	ktally disable
	finds 1 module fault disabled
	apply_fix
	finds 0 module ok loaded
}

test_container_has_only_the_device() {
	empty /sys
	finds 0 module ok loaded
	has out '^device +ok'
}

test_node_is_missing_or_wrong() {
	empty /dev
	finds 1 device fault 'is missing'
	apply_fix
	finds 0 device ok 'can open'
	rm /dev/ktally
	: >/dev/ktally
	finds 1 device fault "not the loaded module's"
	apply_fix
	finds 0 device ok 'can open'
}

test_each_step_to_permission() {
	restore_device_later
	chmod 600 /dev/ktally
	cp "$(command -v ktally)" .
	PATH=$PWD:$PATH
	cover /etc/group root:x:0:
	finds 1 device fault 'no group ktally' as_nobody
	same 'as root, run: groupadd --system ktally' "$fix"

	echo ktally:x:900: >group
	finds 1 device fault 'not open to the group' as_nobody
	has out 'fix .*60-ktally.rules'

	chgrp 900 /dev/ktally
	chmod 660 /dev/ktally
	finds 1 device fault 'not in the group' as_nobody
	same 'as root, run: usermod -aG ktally nobody' "$fix"

	echo ktally:x:900:nobody >group
	finds 1 device fault 'this login is older' as_nobody
	finds 0 device ok 'group ktally' setpriv --reuid=65534 --regid=65534 --init-groups
}

test_device_is_open_to_all() {
	restore_device_later
	chmod 666 /dev/ktally
	finds 0 device warning 'every user'
	apply_fix
	finds 0 device ok 'can open'
}

test_policy_refuses_the_device() {
	mount --bind -o nodev /dev/ktally /dev/ktally
	finally 'umount /dev/ktally'
	finds 1 device fault 'something else refuses'
	has out 'fix .*policy'
}

test_rseq_is_off_or_denied() {
	if [ "$(getconf LONG_BIT)" = 32 ]; then
		finds 0 rseq ok 'adds are atomic' deny_rseq
		return
	fi
	finds 0 rseq ok restartable
	finds 0 rseq warning 'off in glibc' env GLIBC_TUNABLES=glibc.pthread.rseq=0
	has out 'fix .*GLIBC_TUNABLES'
	finds 0 rseq warning 'not permitted' deny_rseq
	has out 'fix .*seccomp'
}

test_slow_clock_source() {
	cover $clocksource/current_clocksource hpet
	cover $clocksource/available_clocksource 'hpet acpi_pm '
	finds 0 clock warning hpet
	has out 'fix .*dmesg'
	echo 'tsc hpet acpi_pm ' >available_clocksource
	finds 0 clock warning hpet
	apply_fix
	finds 0 clock ok 'source is tsc'
}

test_debugfs_is_not_mounted() {
	umount --all --types debugfs --lazy
	finds 0 debugfs warning 'not mounted'
	apply_fix
	finds 0 debugfs ok /sys/kernel/debug
}

test_perf_is_for_root_alone() {
	finally "sysctl kernel.perf_event_paranoid=$(sysctl -n kernel.perf_event_paranoid)"
	sysctl kernel.perf_event_paranoid=3
	finds 0 perf warning 'is 3'
	apply_fix
	finds 0 perf ok 'is 2'
	empty /proc/sys/kernel
	finds 0 perf warning 'no perf events'
}

test_full_quota() {
	admit_nobody ktally
	finds 0 quotas ok 'none is full'
	for n in $(seq 16); do
		as_nobody ./ktally define test "N$n" --cores 1024 >/dev/null
	done
	finds 1 quotas fault '16384 counters for one user' as_nobody env PATH=.
	same '"ktally prune" removes the unused ones' "$fix"
	prints 'Pruned 16384 counters.' as_nobody ./ktally prune
	finds 0 quotas ok 'none is full' as_nobody env PATH=.
}

run_tests
