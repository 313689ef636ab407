#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""A capture across a real suspend. That ends a guest's shared folders, so it has its own guest."""

import platform
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

MS = 1000000


def suspend_a_guest():
    """Return the guest's log. The guest can give no verdict, so the status of run says nothing."""
    with tempfile.NamedTemporaryFile("r", errors="replace") as log:
        run = subprocess.run([Path(__file__).parent.parent / "vm/run", "--timeout", "300",
                              "--stable-tsc", "--kernel-log", log.name, "--",
                              shutil.which("suspend")],
                             stderr=subprocess.PIPE, text=True, errors="replace", check=False)
        if "the guest gave no verdict" not in run.stderr:
            sys.exit(run.stderr)
        return log.read()


def main():
    if platform.machine() != "x86_64":
        print("TAP version 13\n1..1\nok 1 suspend # SKIP only an x86-64 guest stops its clock")
        return 0
    log = suspend_a_guest()
    seen = {name: int(value) for name, value in re.findall(r"suspend_test: (\w+) (-?\d+)", log)}
    if "worst_stamp_error_ns" not in seen:
        sys.exit(log)
    results = {
        "a_suspend_is_counted": seen["suspends"] == 1,
        "its_length_is_known": abs(seen["suspended_ns"] - seen["slept_ns"]) < MS < seen["slept_ns"],
        "a_loss_record_marks_its_place": seen["before_ns"] < seen["mark_ns"] < seen["after_ns"],
        "spans_on_both_sides_keep_their_times": seen["worst_stamp_error_ns"] < MS,
        "no_driver_is_called_while_its_device_is_suspended":
            seen["device_suspends"] == 1 and seen["calls_while_suspended"] == 0 < seen["calls"],
        "a_capture_carries_on_afterwards": seen["sampled_before"] and seen["sampled_after"],
    }

    print(f"TAP version 13\n1..{len(results)}\n# {seen}")
    for number, (name, passed) in enumerate(results.items(), 1):
        print("ok" if passed else "not ok", number, name)
    return 0 if all(results.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
