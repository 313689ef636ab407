# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# For the tests of ktally board.

# Usage: put FOLDER [FILE=TEXT]...
put() {
	folder=$1
	shift
	for attribute; do
		printf '%s\n' "${attribute#*=}" >"$folder/${attribute%%=*}"
	done
}

# Usage: lists TEXT OPTION...
# TEXT is the table's keys, values and units, with single blanks.
lists() {
	table=$1
	shift
	exits 0 ktally board --list "$@"
	while read -r key value units file; do
		[ "$key" = KEY ] || echo "$key $value${file:+ $units}"
	done <out >columns
	consists_of columns "$table"
}
