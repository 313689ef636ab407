#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2154 # run sets the variables
# In a chroot: DKMS follows a kernel update, and cleans up.

. ./steps.sh

# Usage: built_cleanly RELEASE
built_cleanly() {
	exits 0 dkms status -k "$1" ktally
	has out ': installed$'
	lacks "$(dkms_folder "$1")/log/make.log" '[Ww]arning|WARNING'
	has_modules "$1"
	exits 0 modinfo -k "$1" ktally
	has out '^signer: +DKMS'
}

update=$(dpkg-deb -f /srv/update/linux-headers-*-"$(dpkg --print-architecture)"_*.deb Package)
update=${update#linux-headers-}

test_packages_install() {
	remember_system
	install_debs
	built_cleanly "$release"
}

test_service_is_not_enabled() {
	exits 1 systemctl is-enabled ktally-metrics.service
	consists_of out disabled
}

test_new_headers_start_a_build() {
	exits 0 dpkg -i /srv/update/*.deb
	built_cleanly "$update"
}

test_driver_builds_for_the_new_kernel() {
	build_driver "$update" "$(dkms_folder "$update")"
}

test_purging_leaves_only_the_group() {
	purge_debs
	prints '' sh -c 'dkms status; echo'
	lacks "/lib/modules/$update/modules.dep" ktally
	# A real update has the kernel's image too, whose removal takes depmod's files along.
	rm "/lib/modules/$update"/modules.*
	# shellcheck disable=SC2046 # a list
	exits 0 dpkg --purge $(basename -a /srv/update/*.deb | cut -d_ -f1)
	system_is_as_before
}

run_tests
