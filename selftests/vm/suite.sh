# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154 # the scripts that source this set the variables
# Choosing tests from suite_folder and running them, with output that tally.awk can count.

# A command that a guest runs the suite through.
guest_wrapper=()

# Usage: select_special_guests TEST...
# Sets special_options and special_tests, with one element for each line of the file guests that
# has some of the tests. Sets special_only to the tests that run in no other guest.
select_special_guests() {
	local kernels options names name test chosen

	special_options=() special_tests=() special_only=' '
	while IFS='|' read -r kernels options names; do
		chosen=
		for name in $names; do
			for test; do
				[[ ${test%_test*} == "${name#+}" ]] || continue
				chosen+=" $test"
				[[ $name == +* ]] || special_only+="$test "
			done
		done
		# shellcheck disable=SC2053 # it is a pattern
		[[ $chosen && $kernel == ${kernels// /} ]] || continue
		special_options+=("$options")
		special_tests+=("$chosen")
	done < <(grep '^[^#]' selftests/vm/guests)
}

# Sorts the named tests, or all of them, into plain_tests, icount_tests, host_tests and
# special_tests. Only arm64 shows races under emulation, so only it runs the second kind.
select_tests() {
	local available selected test name pattern=

	available=$(cut -d: -f2 "$suite_folder/kselftest-list.txt"; basename -a selftests/*/*_test.py)
	for name; do
		grep -qxE "$name(_test(\.sh|\.py)?)?" <<<"$available" ||
			die "no test is named '$name'; there are: $(xargs <<<"$available")"
		pattern+=${pattern:+|}$name
	done

	plain_tests=() icount_tests=() host_tests=()
	mapfile -t selected < <(grep -xE "(${pattern:-.*})(_test(\.sh|\.py)?)?" <<<"$available")
	select_special_guests "${selected[@]}"
	for test in "${selected[@]}"; do
		if [[ $test == *.py ]]; then
			host_tests+=("$test")
		elif [[ $special_only != *" $test "* && $test != *_icount_test* ]]; then
			plain_tests+=("$test")
		elif [[ $special_only != *" $test "* && $architecture == arm64 ]]; then
			icount_tests+=("$test")
		elif [[ $pattern && "${special_tests[*]} " != *" $test "* ]]; then
			note "$test is left out: it does not run on $kernel"
		fi
	done
}

# Usage: boot 'OPTION...' TEST...
boot() {
	local options test choices=()

	read -ra options <<<"$1"
	for test in "${@:2}"; do
		choices+=(--test "ktally:$test")
	done
	((${#choices[@]})) || return 0
	selftests/vm/run --kernel "$kernel" --timeout 7200 "${options[@]}" -- "${guest_wrapper[@]}" \
		selftests/vm/guest/run-suite "$suite_folder" "${choices[@]}" ||
		printf '\nBail out! The guest failed with status %d\n' "$?"
}

# Usage: boot_two 'OPTION...' TEST...
# A guest keeps about one core busy, so two share the tests. The second's output waits
# in the folder scratch.
boot_two() {
	local mode=$1 first=() second=()

	shift
	while (($#)); do
		first+=("$1")
		second+=("${@:2:1}")
		shift $(($# > 1 ? 2 : 1))
	done
	boot "$mode" "${second[@]}" >"$scratch/second" &
	boot "$mode" "${first[@]}"
	wait $!
	cat "$scratch/second"
}

# Usage: boot_special FIRST
# Boots every second special guest, beginning with that index.
boot_special() {
	local i tests

	for ((i = $1; i < ${#special_tests[@]}; i += 2)); do
		read -ra tests <<<"${special_tests[i]}"
		boot "${special_options[i]}" "${tests[@]}"
	done
}

boot_all_special() {
	boot_special 1 >"$scratch/second" &
	boot_special 0
	wait $!
	cat "$scratch/second"
}

# Usage: framed GROUP NAME COMMAND...
# Frames a script's output as kselftest's runner does.
framed() {
	local title="selftests: $1: $2"
	shift 2

	echo "# $title"
	if "$@" 2>&1 </dev/null | sed -u 's/^/# /'; then
		echo "ok 1 $title"
	else
		echo "not ok 1 $title # exit=$?"
	fi
}
