#!/usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0
"""Usage: time_calls.py PREFIX

Times the Python calls. A job makes ten calls on each of its counters or names,
of which it has a usual number or ten times that. The cost of one call comes
from the usual job, and includes the loop. Each figure is the least of its
rounds. The file "spans" gets the number of spans that were made.
"""

import sys
import time
from pathlib import Path
from typing import Callable, Sequence, TypeVar

import ktally

Item = TypeVar("Item")
SIZES = {"usual": 32, "tenfold": 320}
CALLS_EACH = 10
ROUNDS = 3


def inc(counters: Sequence[ktally.Counter]) -> None:
    for counter in counters:
        counter.inc()


def add(counters: Sequence[ktally.Counter]) -> None:
    for counter in counters:
        counter.add(1500)


def span(names: Sequence[str]) -> None:
    for name in names:
        with ktally.span("npu", name):
            pass


def kept_span(spans: Sequence[ktally.span]) -> None:
    for kept in spans:
        with kept:
            pass


def measure(job: Callable[[Sequence[Item]], None], items: Sequence[Item]) -> None:
    name = f"{sys.argv[1]}.{job.__name__}"
    for size, count in SIZES.items():
        calls = list(items[:count]) * CALLS_EACH
        times = []
        for _ in range(ROUNDS):
            start = time.perf_counter_ns()
            job(calls)
            times.append(time.perf_counter_ns() - start)
        print(f"{name}.{size}\t{min(times)}\tns")
        if size == "usual":
            print(f"{name}\t{min(times) / len(calls)}\tns")


def main() -> None:
    names = [f"layer {number}" for number in range(max(SIZES.values()))]
    counters = [ktally.Counter("ktally_bench", name) for name in names]
    calls = sum(SIZES.values()) * CALLS_EACH * ROUNDS

    measure(inc, counters)
    measure(add, counters)
    measure(span, names)
    measure(kept_span, [ktally.span("npu", name) for name in names])
    if sum(counter.read() for counter in counters) != calls * (1 + 1500):
        sys.exit("a total is wrong")
    Path("spans").write_text(str(2 * calls))


if __name__ == "__main__":
    main()
