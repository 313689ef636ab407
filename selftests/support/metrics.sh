# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# For the tests of ktally metrics.

# shellcheck source=with_module.sh
. ./with_module.sh

# Usage: counter VALUE DEFINE-ARGUMENT...
counter() {
	value=$1
	shift
	ktally set "$(ktally define "$@")" "$value"
}

# Keys that would give one name, or a name with a meaning of its own, and text that could escape.
define_awkward_counters() {
	counter 1 odd 'b c' --key odd.x_y
	counter 2 odd_x y
	counter 3 odd 'X y total'
	counter 4 odd 'Y level' --key odd.x.y.total --gauge
	counter 5 odd 'Frame count' --gauge
	counter 6 odd 'Cycle counter ms'
	counter 7 s 'k b'
	counter 8 odd Text --device 'a"} 1\n é' --units "\"\\" --description 'one\
odd_injected 1'
}
