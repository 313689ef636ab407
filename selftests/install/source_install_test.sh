#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2154 # run sets the variables
# In a chroot: a user builds a clone, and root installs it.

. ./steps.sh

test_root_installs_what_a_user_built() {
	remember_system
	chown -R member /srv/ktally.git
	export KDIR="/lib/modules/$release/build"
	as_member git clone --quiet file:///srv/ktally.git clone
	exits 0 as_member make -C clone -j"$(nproc)" CFLAGS=-O1
	exits 0 as_member env -C clone sh -e "$kit/sign.sh"
	find clone -printf '%p %u %T@\n' >built

	umask 077
	exits 0 make -C clone install
	is_empty err
	find clone -type f -printf '%p %u %T@\n' | grep -vxFf built >changed || true
	is_empty changed
	has_modules "$release"
	prints 'Module signing' modinfo -k "$release" -F signer ktally
	rm -rf clone
}

run_tests
