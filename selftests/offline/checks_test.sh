#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# The checks and the guard that the other tests rely on can fail.

# shellcheck source=lib.sh
. ./lib.sh

must_fail() {
	! ("$@") 2>/dev/null || fail "this passed: $*"
}

test_lacks_needs_a_file_and_a_valid_pattern() {
	echo text >file
	lacks file other
	must_fail lacks file text
	must_fail lacks missing other
	must_fail lacks file '('
}

test_is_empty_needs_a_file() {
	: >empty
	is_empty empty
	echo text >file
	must_fail is_empty file
	must_fail is_empty missing
}

test_a_test_of_the_module_stops_on_any_other_machine() {
	# shellcheck disable=SC2016 # the inner shell expands it
	exits 1 env -u KTALLY_TEST_MACHINE sh -c 'cd "$1" && . ./with_module.sh; echo reached' - "$suite"
	has out '^Bail out! '
	lacks out reached
}

run_tests
