#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# ktally board, on trees that follow the kernel's Documentation/ABI.

# shellcheck source=with_module.sh
. ./with_module.sh
# shellcheck source=board.sh
. ./board.sh

answers_for() {
	ktally get "$1" 2>get.err && [ ! -s get.err ]
}

# Usage: serve KEY OPTION...
# Sets $board once it answers for KEY.
serve() {
	key=$1
	shift
	background ktally board "$@" 2>board.err
	board=$!
	eventually answers_for "$key"
}

# Usage: has_recorded KEY VALUE
# The capture "run" has that reading so far.
has_recorded() {
	ktally export -f csv run 2>/dev/null | grep -q ",$1,$2,.*,0\$"
}

test_finds_thermal_zones_and_clocks() {
	thermal=sys/class/thermal cpufreq=sys/devices/system/cpu/cpufreq
	npu=sys/devices/platform/fdab0000.npu/devfreq/fdab0000.npu
	mkdir -p $thermal/thermal_zone0 $thermal/thermal_zone1 $thermal/cooling_device0 \
		$cpufreq/policy0 $cpufreq/policy4 $npu sys/class/devfreq/dmc
	ln -s "$PWD/$npu" sys/class/devfreq
	put $thermal/thermal_zone0 type=soc-thermal temp=45307 trip_point_0_temp=85000
	put $thermal/thermal_zone1 type=outside temp=-7500
	put $thermal/cooling_device0 type=cpufreq-cpu0 cur_state=2 max_state=7
	put $cpufreq/policy0 scaling_cur_freq=1800000 cpuinfo_max_freq=2400000
	put $cpufreq/policy4 scaling_cur_freq=408000
	put $npu name=fdab0000.npu cur_freq=1000000000 load=45@1000000000Hz
	put sys/class/devfreq/dmc cur_freq=528000000

	lists 'board.outside.temperature -7.5 °C
board.soc_thermal.temperature 45.307 °C
board.cpufreq_cpu0.cooling_state 2
board.policy0.cpu_frequency 1800 MHz
board.policy4.cpu_frequency 408 MHz
board.dmc.frequency 528 MHz
board.fdab0000_npu.frequency 1000 MHz
board.fdab0000_npu.load 45 %' --sysfs sys

	polls ktally board --sysfs sys -- ktally list --json 'board.*'
	holds out 'length == 8 and all(.driver and .public and .kind == "gauge" and (.stale | not))
		and (.[] | select(.key == "board.soc_thermal.temperature") |
			.value == 45307 and .scaled_value == 45.307 and .device == "soc-thermal")'
}

test_finds_hwmon_readings() {
	chip='sys [1]*/class/hwmon/hwmon3'
	mkdir -p "$chip"
	put "$chip" name=ina3221 temp2_input=30000 temp10_input=41500 temp10_max=90000 \
		in1_input=5080 in1_label=VDD_IN curr1_input=1250 curr1_label=VDD_IN \
		power1_input=6350000 power1_input_highest=9000000 power1_average=6000000 \
		power1_average_interval=1000 energy1_input=12500000 energy2_input=1 \
		humidity1_input=40250 fan1_input=2400 'fan1_label=CPU Fan' pwm1=51 pwm1_enable=1 \
		freq1_input=800000000 intrusion0_alarm=0 temp3_input=127000 temp3_fault=1
	chmod 400 "$chip/energy2_input"

	lists 'board.ina3221.temp2_temperature 30 °C
board.ina3221.temp3_temperature - °C
board.ina3221.temp10_temperature 41.5 °C
board.ina3221.vdd_in_voltage 5.08 V
board.ina3221.vdd_in_current 1.25 A
board.ina3221.power1_power 6.35 W
board.ina3221.power1_average_power 6 W
board.ina3221.energy1_energy 12.5 J
board.ina3221.humidity1_humidity 40.25 %
board.ina3221.cpu_fan_fan_speed 2400 RPM
board.ina3221.pwm1_duty_cycle 20 %
board.ina3221.freq1_frequency 800 MHz' --sysfs 'sys [1]*'
	has err 'temp3_input.*reports a fault'
}

test_keys_are_unique_in_any_order_of_probing() {
	mkdir -p i2c/1-0040 i2c/1-0041 a/class/hwmon/hwmon0 a/class/hwmon/hwmon1 \
		b/class/hwmon/hwmon0 b/class/hwmon/hwmon1
	for place in a/0/0040 a/1/0041 b/1/0040 b/0/0041; do
		number=${place#*/}
		chip=${place%%/*}/class/hwmon/hwmon${number%/*}
		ln -s "$PWD/i2c/1-${place##*/}" "$chip/device"
		put "$chip" name=ina226 "in0_input=${place##*/00}000" in0_label=Rail \
			in1_input=1000 in1_label=rail
	done
	for root in a b; do
		lists 'board.ina226_1_0040.rail_voltage 40 V
board.ina226_1_0040.rail_voltage_2 1 V
board.ina226_1_0041.rail_voltage 41 V
board.ina226_1_0041.rail_voltage_2 1 V' --sysfs $root
	done
}

test_any_label_registers() {
	chip=sys/class/hwmon/hwmon0
	mkdir -p $chip
	put $chip name=chip label=Düse temp1_input=1 temp1_label=温度 temp2_input=2 \
		"temp2_label=$(printf 'a\033[2J\377')" temp3_input=3 "temp3_label=$(printf '%0300d' 0)"
	polls ktally board --sysfs sys -- ktally list --json 'board.*'
	holds out 'map(.value) == [1, 2, 3] and all(.device == "Düse") and
		.[0].key == "board.du00fcse.u6e29u5ea6_temperature" and
		.[1].name == "a\\x1b[2J\ufffd Temperature"'
}

test_a_reading_keeps_all_64_bits() {
	put . huge=9223372036854775807
	polls ktally board --no-scan --file f.huge=huge -- ktally get f.huge
	consists_of out 9223372036854775807
}

opens_nothing() {
	exits 0 count_opens first second -- cli_count nap 3
	! grep -qv ' 0$' out
}

test_reads_only_what_is_selected() {
	put . first=1 second=2
	background ktally board --no-scan --file f.first=first --file f.second=second -- \
		count_opens first second -- \
		ktally record -o run -e f.first -- cli_count await finish >opens
	eventually has_recorded f.first 1
	: >finish
	reap 0 $!
	has opens '^first [1-9]'
	has opens '^second 0$'

	serve f.first --no-scan --file f.first=first --file f.second=second
	# A report may still be under way.
	eventually opens_nothing
}

# Each argument is a counter's "value,stale".
lists_states() {
	exits 0 ktally list --json 'f.*'
	[ "$(jq -r 'map("\(.value),\(.stale)") | join(" ")' out)" = "$*" ]
}

test_an_unreadable_file_is_stale_and_not_zero() {
	put . level=40 other=1
	serve f.level --no-scan --file f.level=level --file f.other=other
	rm level
	put . other=2
	eventually lists_states 40,true 2,false
	put . level=41
	polls ktally get f.level
	consists_of out 41
	is_empty err
	consists_of board.err \
		'ktally: f.level is stale while level gives no reading: No such file or directory'
}

test_a_running_total_wraps() {
	put . total=65000
	background ktally board --no-scan --file f.total=total --bits 16 --max-period 1m -- \
		ktally record -o run -e f.total -- cli_count await finish
	eventually has_recorded f.total 65000
	put . next=464
	mv next total
	eventually has_recorded f.total 66000
	: >finish
	reap 0 $!
	exits 0 ktally report --json run
	holds out '.counters["f.total"].delta == 1000'
}

# Usage: was_polled KEY TOTAL
# Looking there polls nothing.
was_polled() {
	grep -Eq "^total: +$2\$" "/sys/kernel/debug/ktally/counters/$1"
}

test_a_running_total_wraps_with_no_reader() {
	put . total=0
	background ktally board --no-scan --file f.total=total --bits 16 --max-period 50ms
	for total in 0 40000 80000 120000; do
		put . next=$((total % 65536))
		mv next total
		eventually was_polled f.total $total
	done
}

test_a_running_total_restarts() {
	put . total=1000
	serve f.total --no-scan --file f.total=total --counter
	put . next=10
	mv next total
	polls ktally get f.total
	consists_of out 1010
}

test_drivers_that_break_the_rules_give_no_wrong_figure() {
	chip=sys/class/hwmon/hwmon0 npu=sys/class/devfreq/npu
	mkdir -p $chip $npu/device
	put $chip name=ina3221 in1_input=12000 in4_input=4000
	put $npu cur_freq=1000000000 load=100@1000000000Hz device/uevent=DRIVER=RKNPU
	lists 'board.npu.frequency 1000 MHz
board.ina3221.in1_voltage 12 V
board.ina3221.in4_voltage 0.004 V' --sysfs sys
}

test_only_roots_counters_are_public() {
	put . one=1
	admit_nobody
	polls ktally board --no-scan --file f.roots=one -- \
		setpriv --reuid=65534 --regid=65534 --clear-groups ktally get f.roots
	consists_of out 1
	polls as_nobody ktally board --no-scan --file f.own=one -- ktally list --json f.own
	holds out '.[0] | .value == 1 and (.driver or .public | not)'
}

test_leaves_cleanly() {
	put . one=1
	serve f.one --no-scan --file f.one=one
	refuses 1 'f.one already has a backend; beside' ktally board --no-scan --file f.one=one
	kill -TERM $board
	reap 0 $board
	is_empty board.err
	exits 0 ktally board --no-scan --file f.one=one --counter -- ktally list f.one
	has out ' counter '
	exits 7 ktally board --no-scan --file f.one=one -- sh -c 'exit 7'
	refuses 127 'cannot run' ktally board --no-scan --file f.one=one -- ./missing

	serve f.two --no-scan --file f.two=one -- sleep infinity
	kill -TERM $board
	reap 143 $board
	prints 5 ktally get armnn_runtime.backends_unregistered
}

run_tests
