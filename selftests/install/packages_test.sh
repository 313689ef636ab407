#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2154 # run sets the variables
# In a guest: the life of the packages on a clean system.

. ./steps.sh

test_packages_install_and_dkms_builds() {
	remember_system
	install_debs
}

test_modprobe_gives_the_device_to_the_group() {
	modprobe_gives_the_device_to_the_group
}

test_member_records_a_program() {
	member_records_a_program
}

test_member_counts_in_python() {
	member_counts_in_python
}

test_outside_driver_counts() {
	driver_counts "$(dkms_folder "$release")"
}

test_purging_leaves_only_the_group() {
	purge_debs
	system_is_as_before
	rmmod ktally
	exits 1 modprobe ktally
}

run_tests
