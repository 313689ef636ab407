#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The Python calls while their spans are recorded. helpers/time_calls.py has the method.

# shellcheck source=../bench.sh
. bench.sh

ktally record -o run.ktally -p 1h -- time_calls.py python.recorded
ktally report --json run.ktally | jq -e --argjson made "$(<spans)" \
	'[.spans[].count] | add == $made' >/dev/null || fail "the capture lacks some spans"
