#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# The live view: on a terminal that tmux provides, and as lines in a pipe.

# shellcheck source=with_module.sh
. ./with_module.sh

export LANG=C.UTF-8

terminal() {
	tmux -u -f /dev/null -S socket "$@"
}

# Usage: start_top COLUMNS LINES ARGUMENTS
start_top() {
	terminal new-session -d -x "$1" -y "$2" "ktally top -i 200ms $3; echo ended \$?; sleep infinity"
	finally 'terminal kill-server'
}

look() {
	terminal capture-pane -p >screen || return
	for regex; do
		case $regex in
		!*) ! grep -aEq -e "${regex#!}" screen ;;
		*) grep -aEq -e "$regex" screen ;;
		esac || return
	done
}

# Usage: shows [!]REGEX...
# Waits for one screen that matches every REGEX and no !REGEX, and leaves it in the file screen.
# That screen may be half drawn, so nothing else about it is known.
shows() {
	(eventually look "$@") || fail "$(cat screen)"
}

# Usage: look_below HEADING REGEX
look_below() {
	look && grep -aE -A 1 -e "$1" screen | grep -aEq -e "$2"
}

test_rates_levels_units_and_history() {
	ktally define test heat --gauge --units °C --multiplier 1/1000 --device board \
		--description 'Of the die' >/dev/null
	ktally define test hits --units frames >/dev/null
	ktally set test.board.heat 45500
	start_top 200 20 "'test.*'"
	shows '^ test.hits +0 +0  frames +(▁)+ +hits$' '^board \(device\)$' \
		'^ test.board.heat +45.5  °C +(█)+ +Of the die$'
	ktally add test.hits 7
	shows '^ test.hits +0 +7  frames +(▁)+█(▁)+ '
	terminal send-keys q
	shows '^ended 0$' '!test.hits'
}

test_counters_and_processes_come_and_go() {
	start_top 100 20 "'test.*'"
	shows 'No counter matches yet'
	background cli_count define hits add 5 await finish
	program=$!
	shows '^ test.hits .* 5 '
	ktally add test.hits 2
	shows '^ test.hits .* 7 '
	terminal send-keys p
	eventually look_below "^cli_count \\(pid $program\\)$" '^ test.hits .* 5 '
	: >finish
	reap 0 "$program"
	shows 'q quit' '!cli_count'
	terminal send-keys d
	ktally prune >/dev/null
	shows 'No counter matches yet'
}

test_scrolling_and_small_terminals() {
	ktally define test busy --cores 40 >/dev/null
	ktally set test.busy.core7 70
	start_top 80 12 "'test.*'"
	shows '40 counters.*↓ more' 'q quit' '!core39'
	terminal send-keys End
	shows '^test.busy.core39: counter' '!core0 '
	terminal resize-window -x 1 -y 1 \; send-keys Up \; resize-window -x 32 -y 3
	shows '^ …[a-z.]*core38 +0 +0$'
	terminal resize-window -x 100 -y 50
	shows '^ test.busy.core0 ' '^ test.busy.core39 '
	terminal send-keys a
	ktally add test.busy.core7
	shows ' 1 active counter ' '^ test.busy.core7 .* 71 '
}

test_text_stays_text_and_keeps_its_columns() {
	ktally define test a --units '帧帧帧帧帧帧帧帧' --description "$(printf '%%s "<b>\nx')" >/dev/null
	ktally define test b --units x --description "$(printf '字%.0s' $(seq 40))" >/dev/null
	name=$(printf '\033[2J\377')
	ln -s "$(command -v cli_count)" "$name"
	background "./$name" use test.b add 1 await never
	start_top 101 20 "'test.*'"
	shows '^ test.a +0 +0  帧帧帧帧帧… +(▁)+  %s "<b> x$' '^ test.b .*  (字)+…$'
	grep '^ test.b' screen | wc -L >width
	has width '^10[01]$'
	terminal send-keys p
	shows '^\\x1b\[2J� \(pid '
}

test_polled_values_have_their_own_times_or_are_stale() {
	background clock_backend
	backend=$!
	eventually ktally get test.clock
	start_top 100 20 test.clock
	shows '^ test.clock +1000000000 '
	kill -STOP "$backend"
	shows '^ test.clock +stale +[0-9]+ '
	kill -CONT "$backend"
	shows '^ test.clock +1000000000 '

	finally 'ktally enable'
	ktally disable
	shows disabled '^ test.clock +stale '
	ktally enable
	shows '^ test.clock +1000000000 '
}

test_it_ends_with_its_terminal() {
	terminal new-session -d "trap '' HUP; ktally top -i 1h; : >ended"
	shows 'ktally top: '
	terminal kill-server
	eventually [ -e ended ]
}

test_lines_when_piped() {
	ktally define test level --gauge --device board --units K >/dev/null
	ktally set test.board.level -4
	background cli_count define hits add 5 touch ready await never
	program=$!
	eventually [ -e ready ]
	exits 0 ktally top -i 10ms -n 3 'test.*'
	is_empty err
	same 3 "$(grep -Ec '^ +[0-9.]+ +- +test.hits +0 +5  live +- +-$' out)"
	has out '^SECONDS +PID +KEY +RATE/s +VALUE +STATE +UNITS +DEVICE$'
	has out ' test.board.level +- +-4  live +K +board$'
	exits 0 ktally top -i 10ms -n 1 --by process test.hits
	has out " $program +test.hits +0 +5  live +- +cli_count$"
	exits 0 ktally top -i 10ms -n 1 --active 'test.*'
	lacks out test.hits
	has out test.board.level
}

test_wrong_command_lines() {
	refuses 2 'below the least, 10 ms' ktally top -i 1ms
	refuses 2 '--count' ktally top -n 0
	refuses 2 'process' ktally top --by proces
	refuses 1 "did you mean 'armnn_runtime.network_loads'" ktally top armnn_runtime.network_load
}

run_tests
