# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh disable=SC2016 # the variables are jq's
# For the tests of the simulated accelerator. helpers/sim_jobs.c explains its steps.

# shellcheck source=with_module.sh
. ./with_module.sh

# Usage: record_and_report RECORD-ARGUMENT...
# Leaves the capture in the file run, and its JSON report in run.json.
record_and_report() {
	exits 0 ktally record -o run "$@"
	ktally report --json run >run.json
}

# Usage: reports FILTER [JQ-OPTION...]
reports() {
	filter=$1
	shift
	holds run.json '
		def near(wanted; error): (. - wanted | fabs) <= error;
		def counter(name): .counters["sim.npu0." + name];
		def job($name): .jobs.names[] | select(.name == $name);
		def owner($name): .jobs.processes[] | select(.comm == $name);
		def cycles: .counts["sim.npu0.cycles"].delta;
		def possible_load: .min >= 0 and .max <= 1;
	'"$filter" "$@"
}
