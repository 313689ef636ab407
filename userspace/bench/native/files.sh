#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# How reports, exports and import grow. Each figure is the CPU time of one run that writes to a
# file. The second of a pair has ten times the work, and ten times as many of what it is named for.
# The first is short, so it is the mean of five runs.

# shellcheck source=userspace/bench/helpers/readers.sh
. readers.sh

# Usage: read_all WHAT SPANS SAMPLES [SIZE...]
read_all() {
	local reader

	generate_capture "spans=$2" "samples=$3" "${@:4}" >capture
	for reader in table json html csv jsonl perfetto armnn-json; do
		[[ $1.$reader != counters.armnn-json ]] || continue
		read_capture "$reader" capture "$2" "$3"
		print_result "$ns" ns "read.$1.$reader.$size"
	done
}

# Usage: import WHAT INFERENCES LAYERS COUNTERS
import() {
	generate_armnn_stream "${@:2}" >stream
	cost ktally import -o capture stream
	print_result "$ns" ns "import.$1.$size"
	repeats=1 read_capture json capture $(($2 * ($3 + 1))) "$2"
	expect "$4" "$(count '"last":')" counters
}

for size in usual tenfold; do
	[[ $size == usual ]] && n=1 repeats=5 || n=10 repeats=1
	read_all spans $((n * 150000)) $((n * 1000))
	read_all names $((n * 50000)) $((n * 100)) names=$((n * 3276))
	read_all processes $((n * 50000)) $((n * 100)) processes=$((n * 100)) threads=2
	read_all counters 1 100 counters=$((n * 1638))
	import inferences $((n * 1000)) 20 8
	import layers 20 $((n * 1000)) 8
	import counters 100 5 $((n * 1638))
done
