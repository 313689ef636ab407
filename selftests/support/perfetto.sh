# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# For the tests of the Perfetto export.

schema=$PWD

# Leaves a line for each track of the capture "run" in the file tracks, and one
# for each event in the file events: milliseconds, track, type and the rest.
decode() {
	exits 0 ktally export -o run.pftrace run
	protoc -I "$schema" --decode=perfetto.Trace "$schema/trace.proto" <run.pftrace >decoded
	awk '
		{ value = $0; sub(/^[^:]*: /, "", value) }
		/^packet/ { rest = ""; next }
		/^  track_(event|descriptor)/ { file = /event/ ? "events" : "tracks"; next }
		$1 == "timestamp:" { ms = value / 1e6; next }
		$1 == "type:" { type = value; next }
		$1 ~ /^(track_)?uuid:/ { track = value; next }
		/^    / && $1 ~ /:$/ { rest = rest " " ($1 ~ /name|value|category/ ? "" : $1) value }
		/^}/ && file { print (file == "events" ? ms " " track " " type : track) rest >file }
	' decoded
}
