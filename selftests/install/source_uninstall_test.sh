#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2154 # run sets the variables
# In a chroot: another clone, never built, uninstalls.

. ./steps.sh

test_uninstalling_leaves_nothing() {
	python3 -c 'import ktally'
	as_member git clone --quiet file:///srv/ktally.git clone
	exits 0 make -C clone uninstall
	lacks "/lib/modules/$release/modules.dep" ktally
	exits 0 ldconfig -p
	lacks out ktally

	# Folders such as man1 are anyone's, and stay.
	describe_system | diff /srv/before - | sed -n 's/^[<>] //p' >changed
	lacks changed ktally
	while read -r path; do
		[ -d "$path" ] || fail "$path is not as it was"
	done <changed
}

run_tests
