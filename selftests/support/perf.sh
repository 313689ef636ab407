# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh disable=SC2034 # the variables are for the tests
# For the shell tests that run perf, in place of with_module.sh.

# shellcheck source=with_module.sh
. ./with_module.sh

pmus=/sys/bus/event_source/devices
debugfs=/sys/kernel/debug/ktally
last_cpu=$(($(nproc) - 1))

# Usage: perf_stat ARGUMENT...
# Leaves the counts in the file stat.
perf_stat() {
	exits 0 perf stat -x, -o stat "$@"
}

# Usage: column N
# Sets $values to field N of each line of counts.
column() {
	values=''
	while IFS=, read -r field1 field2 field3 _; do
		case $field1 in
		'' | '#'*) ;;
		*) eval "values=\"\${values:+\$values }\$field$1\"" ;;
		esac
	done <stat
}

# Usage: counts VALUES ARGUMENT...
counts() {
	expected=$1
	shift
	perf_stat "$@"
	column 1
	same "$expected" "$values"
}

# Under emulation, perf record would take seconds to read them.
hide_kernel_symbols() {
	mount --bind /dev/null /proc/kallsyms
	finally 'umount /proc/kallsyms'
}

# Usage: set_paranoia LEVEL
set_paranoia() {
	finally "echo $(cat /proc/sys/kernel/perf_event_paranoid) >/proc/sys/kernel/perf_event_paranoid"
	echo "$1" >/proc/sys/kernel/perf_event_paranoid
}

# Usage: hold_event EVENT
# Keeps the event open in a perf until release_event.
hold_event() {
	rm -f opened release
	background perf stat -x, -o stat -a -e "$1" -- cli_count touch opened await release
	event_holder=$!
	eventually [ -e opened ]
}

release_event() {
	: >release
	reap 0 "$event_holder"
}
