#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# ktally metrics: its text, and the file that it keeps for node_exporter.

# shellcheck source=metrics.sh
. ./metrics.sh

# Usage: gives SAMPLES PATTERN...
gives() {
	samples=$1
	shift
	exits 0 ktally metrics "$@"
	same "$samples" "$(grep -v '^#' out)"
}

# Usage: file_ends_with TEXT
file_ends_with() {
	grep -qs -e "$1\$" folder/k.prom
}

# Usage: folder_has NAMES
folder_has() {
	same "$1" "$(ls -A folder)"
}

# Usage: start_exporter PATTERN...
start_exporter() {
	background ktally metrics -o folder/k.prom --interval 100ms "$@" 2>log
	exporter=$!
}

# Usage: logged_once TEXT
logged_once() {
	same 1 "$(grep -c "$1" log)"
}

test_one_family_covers_devices_and_cores() {
	ktally define npu Busy --device 'NPU 1' --units ns --description 'Time at work'
	ktally define npu Busy --device 'NPU 0' --units ms --description 'Time at work' --cores 2
	ktally set npu.npu_0.busy.core1 1500
	counter -3 npu Queue --gauge --units jobs
	prints '# HELP ktally_npu_busy_seconds_total Time at work
# TYPE ktally_npu_busy_seconds_total counter
ktally_npu_busy_seconds_total{key="npu.npu_0.busy",device="NPU 0",core="0"} 0
ktally_npu_busy_seconds_total{key="npu.npu_0.busy",device="NPU 0",core="1"} 1.5
ktally_npu_busy_seconds_total{key="npu.npu_1.busy",device="NPU 1"} 0
# HELP ktally_npu_queue Queue (jobs)
# TYPE ktally_npu_queue gauge
ktally_npu_queue{key="npu.queue"} -3' ktally metrics ' NPU.*'
}

test_values_are_the_nearest_doubles_in_base_units() {
	counter 9223372036854775807 u 'Age ns' --units ns
	counter 12 u 'Bits sent' --units bits
	counter 1800000 u Clock --gauge --units MHz --multiplier 1/1000
	counter 51 u Duty --gauge --units % --multiplier 100/255
	counter -41500 u Heat --gauge --units °C --multiplier 1/1000
	counter -9223372036854775808 u Huge --gauge --units TWh --multiplier 2147483647
	counter 3 u Rate --gauge --units KiB/s
	counter 5 u Slip --gauge --units mB
	counter 1 u Third --gauge --units Microseconds --multiplier 1/3
	gives 'ktally_u_age_seconds_total{key="u.age_ns"} 9223372036.8547764
ktally_u_clock_hertz{key="u.clock"} 1800000000
ktally_u_duty_ratio{key="u.duty"} 0.2
ktally_u_heat_celsius{key="u.heat"} -41.5
ktally_u_huge_joules{key="u.huge"} -7.1305346229633767e+43
ktally_u_rate_bytes_per_second{key="u.rate"} 3072
ktally_u_sent_bytes_total{key="u.bits_sent"} 1.5
ktally_u_slip{key="u.slip"} 5
ktally_u_third_seconds{key="u.third"} 3.3333333333333335e-07' 'u.*'
}

test_a_word_that_only_looks_like_a_unit_stays() {
	counter 1 u 'Latency min' --gauge --units ms
	counter 2 u 'Second stage' --gauge --units ms
	counter 3 u 'Uptime min' --gauge --units minutes
	gives 'ktally_u_latency_min_seconds{key="u.latency_min"} 0.001
ktally_u_second_stage_seconds{key="u.second_stage"} 0.002
ktally_u_uptime_seconds{key="u.uptime_min"} 180' 'u.*'
}

test_awkward_keys_give_distinct_and_stable_series() {
	define_awkward_counters
	gives 'ktally_odd_cyclecounterms_total{key="odd.cycle_counter_ms"} 6
ktally_odd_framecount{key="odd.frame_count"} 5
ktally_odd_text_total{key="odd.a_1_n_u00e9.text",device="a\"} 1\\n é"} 8
ktally_odd_x_y_total{key="odd.x_y"} 1
ktally_odd_x_y_total{key="odd.x_y_total"} 3
ktally_odd_x_y_total{key="odd_x.y"} 2
ktally_odd_x_ytotal{key="odd.x.y.total"} 4
ktally_sxkb_total{key="s.k_b"} 7' 'odd*,s.*'
	has out '^# HELP ktally_odd_text_total one\\\\ odd_injected 1 \("\\\\\)$'
	same 1 "$(grep -c 'TYPE ktally_odd_x_y_total' out)"
	gives 'ktally_odd_x_y_total{key="odd_x.y"} 2' odd_x.y
}

test_backends_are_polled_and_stale_values_left_out() {
	echo 41 >reading
	background cli_backend serve
	backend=$!
	eventually [ -e ready ]
	eventually eval 'ktally metrics test.level | grep -q "^ktally_test_level{.*} 41$"'
	kill -STOP $backend
	gives 'ktally_stale{key="test.level"} 1
ktally_test_work_total{key="test.work"} 0' test.level test.work
}

test_most_counters_that_a_user_can_define() {
	for name in a b c d e f g h i j k l m n o p; do
		ktally define many "n$name" --cores 1024
	done
	ktally set many.np.core1023 9
	exits 0 ktally metrics 'many.*'
	same 16384 "$(grep -c '^ktally_many' out)"
	same 'ktally_many_np_total{key="many.np",core="1023"} 9' "$(tail -n 1 out)"
}

test_file_is_replaced_in_one_step_and_readable_by_all() {
	mkdir folder
	echo old >folder/k.prom
	exec 3<folder/k.prom
	(umask 077 && ktally metrics -o folder/k.prom)
	same old "$(cat <&3)"
	same 644 "$(stat -c %a folder/k.prom)"
	folder_has k.prom
	ktally metrics -o - | cmp - folder/k.prom
}

test_mistakes_leave_the_file_alone() {
	mkdir folder
	echo old >folder/k.prom
	mkfifo pipe
	refuses 1 'did you mean' ktally metrics -o folder/k.prom armnn_runtime.inference_run
	refuses 2 'give --output' ktally metrics --interval 15s
	refuses 2 '--interval' ktally metrics -o folder/k.prom --interval 15
	refuses 1 'No such file' ktally metrics -o nowhere/k.prom --interval 15s
	refuses 1 'not a regular file' ktally metrics -o pipe
	refuses 1 'too large' prlimit --fsize=200 ktally metrics -o folder/k.prom
	consists_of folder/k.prom old
	folder_has k.prom
}

# Their text takes over 256 KiB.
define_too_many() {
	ktally define many Hits --cores 1024 --device "$(printf 'npu%0150d' 0)"
}

test_full_disk() {
	mkdir folder
	mount -t tmpfs -o size=256k tmpfs folder
	finally "umount -l '$PWD/folder'"
	echo old >folder/k.prom
	define_too_many
	refuses 1 'No space' ktally metrics -o folder/k.prom
	consists_of folder/k.prom old
	folder_has k.prom

	# Once it cannot keep the file fresh, an exporter takes it away, and tries on.
	ktally prune
	start_exporter
	eventually file_ends_with '} 0'
	define_too_many
	eventually [ ! -e folder/k.prom ]
	ktally prune
	eventually file_ends_with '} 0'
	logged_once 'No space'
}

test_exporter_follows_the_module_and_leaves_nothing() {
	mkdir folder
	start_exporter late.hits
	eventually [ -e folder/k.prom ]
	counter 5 late Hits
	eventually file_ends_with '} 5'

	eventually rmmod ktally
	finally "[ -d /sys/module/ktally ] || insmod '$suite/ktally.ko'"
	eventually [ ! -e folder/k.prom ]
	insmod "$suite/ktally.ko"
	counter 6 late Hits
	eventually file_ends_with '} 6'
	logged_once 'not loaded'

	kill -TERM $exporter
	reap 0 $exporter
	folder_has ''
}

# The privileges of ktally-metrics.service.
test_cap_perfmon_alone_shows_every_user() {
	ktally define all Hits
	admit_nobody
	as_nobody ktally add all.hits 5
	exits 0 setpriv --bounding-set=-all ktally metrics all.hits
	has out '} 0$'
	# CAP_PERFMON by number, as an older setpriv lacks the name.
	exits 0 setpriv --bounding-set=-all,+cap_38 ktally metrics all.hits
	has out '} 5$'
}

run_tests
