# SPDX-License-Identifier: MIT
"""Count things and time spans in a Python program, through libktally.

No set-up call is needed, and every call is thread-safe. Without the kernel
module the program runs as usual, and connection_error() says why.
"""

from ._counters import Counter, Gauge, connection_error, find
from ._spans import (async_begin, async_end, instant, measure, span, span_at,
                     tag, tag_begin, tag_end)

__all__ = [
    "Counter", "Gauge", "connection_error", "find",
    "async_begin", "async_end", "instant", "measure", "span", "span_at",
    "tag", "tag_begin", "tag_end",
]
