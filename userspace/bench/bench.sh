# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What the benchmark scripts share. It is on their PATH: ". bench.sh".

set -euo pipefail
shopt -s inherit_errexit

# Usage: print_result VALUE UNIT NAME
print_result() {
	printf '%s\t%s\t%s\n' "$3" "$1" "$2"
}

fail() {
	echo "${0##*/}: $*" >&2
	exit 1
}
