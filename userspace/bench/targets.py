# SPDX-License-Identifier: GPL-2.0
"""What the figures are held to."""

from typing import NamedTuple, Optional


class Target(NamedTuple):
    """A bound on one figure, or on its ratio to the figure named by over."""

    title: str
    figure: str
    over: Optional[str] = None
    at_least: Optional[float] = None
    at_most: Optional[float] = None


TARGETS = [
    # Adds in a program

    # Spans and a real network

    # The kernel's paths

    # Reports and exports

    # Memory
    Target("Kernel memory, a process joining 64 counters", "memory.process.joining",
           at_most=65536),
    Target("Kernel memory, a process defining 64 new ones", "memory.process.defining",
           at_most=65536),
]
