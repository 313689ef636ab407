# SPDX-License-Identifier: GPL-2.0
# Counts the test cases in run_kselftest.sh's output, and fails unless some
# passed and none failed. The runner gives a line to each program and puts
# "# " before the program's own KTAP.

function fail(what) {
	failures[++failed] = what
}

function skip(what) {
	skips[++skipped] = what
}

function start_program(name) {
	program = name
	planned = -1
	cases = failed_cases = skipped_whole = 0
}

/^# selftests: / { start_program($4) }

/^# 1\.\.[0-9]+/ {
	planned = substr($2, 4) + 0
	if (planned == 0 && /# SKIP/)
		skipped_whole = substr($0, 8)
}

/^# # RETRIED / { retries[++retried] = program ": " substr($0, 13) }

/^# ok [0-9]+/ {
	cases++
	if (toupper($0) ~ / # SKIP/) {
		sub(/^# ok [0-9]+ */, "")
		skip(program ": " $0)
	} else {
		passed++
	}
}

/^# not ok [0-9]+/ {
	cases++
	failed_cases++
	sub(/^# not ok [0-9]+ */, "")
	fail(program ": " $0)
}

# A program can also fail as a whole, in a way that none of its cases shows.
# This is not anchored, as a dying program may leave half a line before it.
/ok [0-9]+ selftests: / {
	if (/not ok [0-9]+ selftests: / && !(failed_cases && /# exit=1$/))
		fail(program ": " (/# TIMEOUT/ ? "timed out" : $NF))
	else if (skipped_whole)
		skip(program ": " skipped_whole)
	else if (!cases)
		fail(program ": no results")
	else if (cases != planned)
		fail(program ": " cases " results, but " (planned < 0 ? "no" : planned) " planned")
	start_program("")
}

/^Bail out! / {
	fail((program ? program ": " : "") substr($0, 11))
	start_program("")
}

END {
	if (program)
		fail(program ": did not finish")
	for (i = 1; i <= retried; i++)
		print "RETRIED " retries[i]
	for (i = 1; i <= skipped; i++)
		print "SKIPPED " skips[i]
	for (i = 1; i <= failed; i++)
		print "FAILED " failures[i]
	if (!passed && !failed)
		print "No test passed, which is a failure."
	printf "%d passed, %d failed%s%s\n", passed, failed, skipped ? ", " skipped " skipped" : "",
		retried ? ", " retried " retried" : ""
	exit failed || !passed
}
