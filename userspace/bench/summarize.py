# SPDX-License-Identifier: GPL-2.0
"""Usage: summarize.py JSON-FILE FIGURES...

Prints each place's figures, ratios and growth, and writes them all as JSON.
A file of figures is named after its place.
"""

import json
import platform
import sys
from pathlib import Path
from typing import Any, Dict, Iterator, List, NamedTuple

from targets import TARGETS, Target

TIMED_PLACES = ("native", "board")
Row = Dict[str, Any]


class Figure(NamedTuple):
    value: float
    unit: str


Figures = Dict[str, Figure]


def read_figures(path: Path) -> Figures:
    figures = {}
    for line in path.read_text().splitlines():
        name, value, unit = line.split("\t")
        if unit == "ns" and path.name not in TIMED_PLACES:
            unit = "instructions"
        figures[name] = Figure(float(value), unit)
    return figures


def has_ratio(figures: Figures, name: str, over: str) -> bool:
    """Noise can bring a difference of two times to nothing, or below."""
    return name in figures and over in figures and figures[over].value > 0


def is_measured(target: Target, figures: Figures) -> bool:
    if target.over:
        return has_ratio(figures, target.figure, target.over)
    return target.figure in figures and target.unit in (None, figures[target.figure].unit)


def judge(target: Target, figures: Figures) -> Row:
    value, unit = figures[target.figure]
    if target.over:
        value, unit = value / figures[target.over].value, "x"
    met = ((target.at_least is None or value >= target.at_least)
           and (target.at_most is None or value <= target.at_most))
    return {**target._asdict(), "value": value, "unit": unit, "met": met}


def growth(figures: Figures) -> Iterator[Row]:
    for name, usual in figures.items():
        job, _, size = name.rpartition(".")
        if size == "usual" and has_ratio(figures, f"{job}.tenfold", name):
            tenfold = figures[f"{job}.tenfold"]
            yield {"job": job, "usual": usual.value, "tenfold": tenfold.value,
                   "unit": usual.unit, "growth": tenfold.value / usual.value}


def summarize(path: Path) -> Row:
    figures = read_figures(path)
    return {
        "place": path.name,
        "emulated": path.name not in TIMED_PLACES,
        "figures": {name: figure._asdict() for name, figure in figures.items()
                    if figure.unit != "failed"},
        "targets": [judge(target, figures) for target in TARGETS if is_measured(target, figures)],
        "growth": list(growth(figures)),
        "failed": [name for name, figure in figures.items() if figure.unit == "failed"],
    }


def number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def print_table(rows: List[List[str]]) -> None:
    """The first row is the heading. All columns but the first are set to the right."""
    if len(rows) > 1:
        widths = [max(map(len, column)) for column in zip(*rows)]
        for first, *rest in rows:
            print(first.ljust(widths[0]), *map(str.rjust, rest, widths[1:]), sep="  ")
        print()


def bound(target: Row) -> str:
    signs = {"at_least": ">=", "at_most": "<="}
    return " ".join(f"{sign} {number(target[key])}" for key, sign in signs.items()
                    if target[key] is not None)


def print_place(place: Row) -> None:
    method = "emulated; counts of instructions" if place["emulated"] else "real time"
    print(f"== {place['place']} ({method})\n")
    print_table([["FIGURE", "VALUE", "UNIT"]] + [
        [name, number(figure["value"]), figure["unit"]]
        for name, figure in place["figures"].items()
        if not name.endswith((".usual", ".tenfold"))])
    print_table([["JOB", "USUAL", "TENFOLD", "UNIT", "GROWTH"]] + [
        [row["job"], number(row["usual"]), number(row["tenfold"]), row["unit"],
         f"{row['growth']:.1f}x"] for row in place["growth"]])
    print_table([["TARGET", "MEASURED", "UNIT", "BOUND", "VERDICT"]] + [
        [row["title"], number(row["value"]), row["unit"], bound(row),
         "met" if row["met"] else "SHORT"] for row in place["targets"]])


def main() -> None:
    places = [summarize(Path(name)) for name in sys.argv[2:]]
    for place in places:
        print_place(place)
    judged = {row["title"] for place in places for row in place["targets"]}
    unmeasured = [target.title for target in TARGETS if target.title not in judged]
    if unmeasured:
        print(f"{len(unmeasured)} of {len(TARGETS)} targets were not measured; "
              f"{sys.argv[1]} lists them.")
    results = {"machine": platform.platform(), "places": places, "unmeasured": unmeasured}
    Path(sys.argv[1]).write_text(json.dumps(results, indent=1) + "\n")
    failed = [f"{name} ({place['place']})" for place in places for name in place["failed"]]
    if failed:
        sys.exit("These benchmarks failed: " + ", ".join(failed))


if __name__ == "__main__":
    main()
