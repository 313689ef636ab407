#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# The commands that read and change the directory.

# shellcheck source=with_module.sh
. ./with_module.sh

test_define_takes_every_field() {
	set -- Board 'Die heat' --units °C --description 'At the centre' --device npu0 --cores 2 \
		--set Thermal --interpolation step
	prints board.npu0.die_heat ktally define "$@" --gauge --multiplier 1/1000
	prints board.npu0.die_heat ktally define "$@" --kind Gauge --multiplier 0.001
	prints my.key ktally define Board Other --key ' My.Key' --multiplier 2.5
	ktally set board.npu0.die_heat.core1 41500

	ktally list --json 'board.*' my.key >all.json
	for group in categories devices sets; do
		ktally list --json --$group >>all.json
	done
	holds all.json '(.[0] | length == 3 and .[2].numerator == 5 and .[2].denominator == 2) and
		(.[0][1] | del(.id)) == {
			key: "board.npu0.die_heat.core1", name: "Die heat", category: "Board",
			device: "npu0", set: "Thermal", description: "At the centre", units: "°C",
			kind: "gauge", interpolation: "step", multiplier: 0.001, numerator: 1,
			denominator: 1000, cores: 2, core: 1, driver: false, public: false,
			value: 41500, scaled_value: 41.5, source: "inline", stale: false} and
		[.[1:][] | map(.name)] == [["ArmNN_Runtime", "Board"], ["npu0"], ["Thermal"]] and
		.[2][0].cores == 2' --slurp

	exits 0 ktally list board.npu0.die_heat
	has out '^board.npu0.die_heat.core1 +41.5  °C +gauge  At the centre$'
	exits 0 ktally list --devices
	has out '^npu0 +1 +2$'
}

test_define_refuses_bad_definitions() {
	ktally define test Hits --units hits
	refuses 1 units ktally define test Hits --units misses
	refuses 1 'start with a letter' ktally define test Jobs --key 3d.jobs
	refuses 2 'counter, gauge' ktally define test A --kind level
	refuses 2 'other than 0' ktally define test A --multiplier 1/0
	refuses 2 'other than 0' ktally define test A --multiplier 0,001
	refuses 2 '32-bit' ktally define test A --multiplier 1e-12
	refuses 2 'between 1 and' ktally define test A --cores 0
}

test_set_add_and_get() {
	ktally define test Hits
	ktally define test Level --gauge
	for key in test.hits test.level; do
		ktally add $key
		ktally add $key 010
		prints 11 ktally get $key
		ktally set $key -7
		ktally add $key -3
		prints -10 ktally get $key
	done
	cli_count use test.hits add 100
	ktally set test.hits 9223372036854775807
	prints 9223372036854775807 ktally get test.hits
	exits 0 ktally list --json test.hits
	has out '"value": 9223372036854775807,'
	refuses 2 'not between' ktally set test.hits 9223372036854775808
	refuses 2 'not a whole number' ktally add test.hits 1,000
}

test_cores_add_up() {
	ktally define test Busy --cores 3
	ktally set test.busy.core0 5
	ktally set test.busy.core2 7
	prints 5 ktally get test.busy.core0
	prints 12 ktally get test.busy
	refuses 1 "name one, such as 'test.busy.core0'" ktally add test.busy
}

test_keys_as_people_type_them() {
	ktally define Camera 'Frames dropped'
	prints 0 ktally get ' CAMERA.Frames_Dropped '
	prints 0 ktally get 'Camera. Frames dropped'
	refuses 1 "did you mean 'camera.frames_dropped'" ktally get camera.frames_droped
	refuses 1 "did you mean 'camera.frames_dropped'" ktally add frames_dropped
	refuses 1 "did you mean 'camera.[*]'" ktally list camera
	refuses 1 "'ktally list' shows" ktally get nothing.like_it
	refuses 2 'not one key' ktally get 'camera.*'
	exits 0 ktally list 'Camera.*, armnn_runtime.inferences_run,'
	same 'KEY armnn_runtime.inferences_run camera.frames_dropped' "$(cut -d' ' -f1 out | xargs)"
	exits 0 ktally list camera.frames_dropped armnn_runtime.inferences_run Camera.Frames_dropped
	same 'KEY armnn_runtime.inferences_run camera.frames_dropped' "$(cut -d' ' -f1 out | xargs)"
	prints '[]' ktally list --json 'nothing.*'
}

test_tables_line_up_and_messages_stay_text() {
	ktally define test A --units 画像 --description "$(printf 'two\nlines')"
	ktally define test B --units abcde
	prints 'KEY     VALUE  UNITS  KIND     DESCRIPTION
test.a      0  画像   counter  two lines
test.b      0  abcde  counter  B' env LC_ALL=C ktally list 'test.*'
	refuses 1 '?x1b[[]2j' ktally get "$(printf '\033[2J')"
}

test_prune_keeps_what_is_in_use() {
	ktally define test Idle
	ktally define other Idle
	background cli_count define held touch ready await finish
	holder=$!
	eventually [ -e ready ]
	prints 'Pruned 1 counter; kept 1 in use.' ktally prune 'test.*'
	prints 'Pruned 0 counters; kept 1 built in, which cannot be pruned.' \
		ktally prune armnn_runtime.inferences_run
	refuses 1 "did you mean 'other.idle'" ktally prune other.idel
	: >finish
	reap 0 $holder
	exits 0 ktally prune
	has out '^Pruned 2 counters'
	refuses 1 'no counter matches' ktally get test.held
}

test_user_replaces_their_own_unused_definition() {
	admit_nobody ktally
	ktally define test Roots
	as_nobody ./ktally define test Level --cores 2
	refuses 1 'kind counter; "ktally prune test.level"' as_nobody ./ktally define test Level --gauge
	prints test.level as_nobody ./ktally define test Level --gauge --replace
	as_nobody ./ktally set test.level 5
	prints test.level as_nobody ./ktally define test Level --gauge --replace
	prints 5 ktally get test.level
	refuses 1 'not only yours' as_nobody ./ktally define test Roots --gauge --replace
	prints 'Pruned 1 counter; kept 1 in use or not only yours.' as_nobody ./ktally prune
}

test_gauge_that_nothing_provides_is_unknown() {
	ktally define test Level --gauge
	cli_count use test.level set 45
	prints unknown ktally get test.level
	exits 0 ktally list test.level
	has out '^test.level +unknown '
	exits 0 ktally list --json test.level
	holds out 'map([.value, .scaled_value]) == [[null, null]]'
	exits 0 ktally top -n 1 -i 10ms test.level
	has out ' test.level +- +unknown '
	exits 0 ktally metrics 'test.*' armnn_runtime.inferences_run
	lacks out 'test.level'
	has /sys/kernel/debug/ktally/directory ' test.level +unknown '
	ktally set test.level 0
	prints 0 ktally get test.level
}

test_names_in_any_script_can_be_typed_as_keys() {
	prints u76f8u673a.u4e22u5e27 ktally define 相机 丢帧 --description 'Frames dropped'
	ktally define 相机 'CPU 温度'
	ktally add 相机.丢帧 3
	# With a byte order mark, an ideographic space and a no-break space.
	ktally add "$(printf '\357\273\277相机.cpu\343\200\200温度\302\240')" 4
	prints 4 ktally get u76f8u673a.cpu_u6e29u5ea6
	exits 0 ktally list '相机.丢*'
	has out '^u76f8u673a.u4e22u5e27 +3 +counter  丢帧: Frames dropped$'
	lacks out cpu
}

test_reset_prunes_and_zeroes() {
	ktally define test Hits
	ktally add armnn_runtime.inferences_run 5
	ktally reset
	prints 0 ktally get armnn_runtime.inferences_run
	refuses 1 'no counter matches' ktally get test.hits
}

test_output_errors_are_errors() {
	refuses 1 'No space left' sh -c 'ktally list >/dev/full'
	refuses 1 'cannot write' sh -c 'ktally get armnn_runtime.network_loads >&-'
}

test_without_the_module() {
	refuses 1 'ktally.ko' unshare --mount sh -c 'mount -t tmpfs none /dev && ktally list'
}

test_user_who_is_not_root() {
	admit_nobody ktally cli_count
	cli_count define hits add 1000
	as_nobody ./ktally record -a -o run -- ./cli_count define hits add 7
	exits 0 as_nobody ./ktally report run
	has out '^test.hits +7 '
	prints 7 as_nobody ./ktally get test.hits
	for command in enable disable reset; do
		refuses 1 root as_nobody ./ktally $command
	done
	prints 1007 ktally get test.hits

	chmod 600 /dev/ktally
	refuses 1 group as_nobody ./ktally list
}

run_tests
