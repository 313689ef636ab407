#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2154 # run sets the variables
# In a guest: what "make install" left, with the checkout gone.

. ./steps.sh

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
	driver_counts "/lib/modules/$release/ktally"
}

run_tests
