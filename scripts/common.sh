# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Sourced by every script that runs on the host.

set -euo pipefail
shopt -s inherit_errexit

checkout=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd -P)

note() {
	printf '%s: %s\n' "${0##*/}" "$*" >&2
}

die() {
	note "$@"
	exit "${failure_status:-1}"
}

# Runs a command and shows its output only if it fails.
quietly() {
	local output

	output=$("$@" 2>&1) && return
	printf '%s\n' "$output" >&2
	return 1
}

as_root() {
	if ((EUID == 0)); then
		"$@"
	elif command -v sudo >/dev/null; then
		sudo "$@"
	else
		die "sudo is not installed; as root, run: $*"
	fi
}

install_packages() {
	"$checkout/scripts/install-packages" "$@"
}
