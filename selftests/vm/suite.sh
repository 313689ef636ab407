# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154 # the scripts that source this set the variables
# Choosing tests from suite_folder and running them, with output that tally.awk can count.

# A command that a guest runs the suite through.
guest_wrapper=()

# Sorts the named tests, or all of them, into plain_tests, icount_tests and host_tests.
# Only arm64 shows races under emulation, so only it runs the second kind.
select_tests() {
	local available test name pattern=

	available=$(cut -d: -f2 "$suite_folder/kselftest-list.txt"; basename -a selftests/*/*_test.py)
	for name; do
		grep -qxE "$name(_test(\.sh|\.py)?)?" <<<"$available" ||
			die "no test is named '$name'; there are: $(xargs <<<"$available")"
		pattern+=${pattern:+|}$name
	done

	plain_tests=() icount_tests=() host_tests=()
	for test in $available; do
		[[ $test =~ ^(${pattern:-.*})(_test(\.sh|\.py)?)?$ ]] || continue
		if [[ $test == *.py ]]; then
			host_tests+=("$test")
		elif [[ $test != *_icount_test* ]]; then
			plain_tests+=("$test")
		elif [[ $architecture == arm64 ]]; then
			icount_tests+=("$test")
		elif [[ $pattern ]]; then
			note "$test is left out: it runs only on arm64"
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
