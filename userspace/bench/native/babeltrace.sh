#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Each report and export beside babeltrace2, on the same events: 500,000 nested spans of 1,000
# names in 16 threads, with their tags, measurements and jobs, and 2,000 samples of 64 counters.
#
# The CTF trace is the kindest to babeltrace2: one stream, so that it has nothing to merge, of
# numbers alone. Reports are set against its dummy sink, which decodes and drops the events, and
# exports against its text. All write to a file. A figure is the least CPU time of two turns,
# for each event. A second trace has 10,000 names, and a third only samples, as CSV does.

# shellcheck source=userspace/bench/helpers/readers.sh
. readers.sh

mkdir trace
cat >trace/metadata <<-'END'
	/* CTF 1.8 */
	typealias integer { size = 8; align = 8; } := u8;
	typealias integer { size = 32; align = 8; } := u32;
	typealias integer { size = 64; align = 8; } := u64;
	typealias integer { size = 64; align = 8; signed = true; } := s64;
	typealias floating_point { exp_dig = 11; mant_dig = 53; align = 8; } := real;
	trace { major = 1; minor = 8; byte_order = le; };
	clock { name = monotonic; freq = 1000000000; };
	typealias integer { size = 64; align = 8; map = clock.monotonic.value; } := time;
	stream { event.header := struct { u8 id; time timestamp; }; };
	event { id = 1; name = begin; fields := struct { u32 tid; u32 name; }; };
	event { id = 2; name = end; fields := struct { u32 tid; }; };
	event { id = 5; name = tag; fields := struct { u32 tid; u32 name; u64 tag; }; };
	event { id = 6; name = measure; fields := struct { u32 tid; u32 name; real value; }; };
	event { id = 7; name = submit; fields := struct { u32 tid; u32 name; u64 job; }; };
	event { id = 100; name = sample; fields := struct { u32 count; s64 values[count]; }; };
	event { id = 101; name = job; fields := struct { u32 tid; u32 name; u64 job; }; };
END

# Usage: compare MIX SPANS SAMPLES NAMES READER...
compare() {
	local -A least=()
	local method events

	generate_capture "spans=$2" "samples=$3" "names=$(($4 / 2))" ctf=trace/stream >capture
	for _ in 1 2; do
		for method in babeltrace2_text babeltrace2_dummy "${@:5}"; do
			case $method in
			*_text)
				cost babeltrace2 --clock-cycles --no-delta trace
				expect "$2 $3" "$(count '\] begin:') $(count '\] sample:')" "$method"
				events=$(wc -l <out)
				;;
			*_dummy) cost babeltrace2 --output-format dummy trace ;;
			*) read_capture "$method" capture "$2" "$3" ;;
			esac
			((${least[$method]:-$ns} < ns)) || least[$method]=$ns
		done
	done
	for method in babeltrace2_text babeltrace2_dummy "${@:5}"; do
		print_result "$(awk "BEGIN { print ${least[$method]} / $events }")" ns "read.$1.$method"
	done
}

compare spans 500000 2000 1000 table json html jsonl perfetto armnn-json
compare names 500000 2000 10000 table json html jsonl perfetto armnn-json
compare samples 1 20000 2 table json html csv jsonl perfetto
