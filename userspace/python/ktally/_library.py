# SPDX-License-Identifier: MIT
"""The calls of <ktally.h> and <ktally/span.h>, declared for ctypes."""

from __future__ import annotations

import ctypes
from ctypes import (c_char_p, c_double, c_int, c_int32, c_int64, c_uint32,
                    c_uint64, c_void_p)
from operator import index
from typing import Any, Callable, SupportsIndex

_SONAME = "libktally.so.1"

try:
    # These calls may wait for the module, so other threads run meanwhile.
    _waiting = ctypes.CDLL(_SONAME, use_errno=True)
    # These keep the GIL: getting it back from a busy thread takes 5 ms.
    _quick = ctypes.PyDLL(_SONAME)
except OSError as error:
    raise ImportError(f"ktally needs its C library: {error}") from error


class CounterInfo(ctypes.Structure):
    """struct ktally_counter_info"""

    _fields_ = [
        ("category", c_char_p),
        ("name", c_char_p),
        ("description", c_char_p),
        ("units", c_char_p),
        ("kind", c_int),
        ("interpolation", c_int),
        ("numerator", c_int32),
        ("denominator", c_uint32),
        ("device", c_char_p),
        ("cores", c_uint32),
        ("set", c_char_p),
        ("key", c_char_p),
    ]


def _declare(library: ctypes.CDLL, name: str, result: Any,
             *arguments: Any) -> Callable[..., Any]:
    function = library["ktally_" + name]
    function.restype = result
    function.argtypes = arguments
    return function


counter_register = _declare(_waiting, "counter_register", c_void_p,
                            ctypes.POINTER(CounterInfo))
counter_find = _declare(_waiting, "counter_find", c_void_p, c_char_p)
connection_error = _declare(_waiting, "connection_error", c_char_p)
last_error = _declare(_quick, "error", c_char_p)
counter_core = _declare(_quick, "counter_core", c_void_p, c_void_p, c_uint32)
inc = _declare(_quick, "inc", None, c_void_p)
add = _declare(_quick, "add", None, c_void_p, c_int64)
sub = _declare(_quick, "sub", None, c_void_p, c_int64)
set_share = _declare(_quick, "set", None, c_void_p, c_int64)
read = _declare(_quick, "read", c_int64, c_void_p)
span_begin = _declare(_quick, "span_begin", c_void_p, c_char_p, c_char_p)
span_end = _declare(_quick, "span_end", None, c_void_p)
span_resume = _declare(_quick, "span_resume", None, c_void_p)
span_at = _declare(_quick, "span_at", None, c_char_p, c_char_p, c_uint64,
                   c_uint64)
async_begin = _declare(_quick, "async_begin", c_uint64, c_char_p, c_char_p)
async_end = _declare(_quick, "async_end", None, c_uint64)
instant = _declare(_quick, "instant", None, c_char_p, c_char_p)
measure = _declare(_quick, "measure", None, c_char_p, c_double, c_char_p)
tag_begin = _declare(_quick, "tag_begin", None, c_uint64)
tag_end = _declare(_quick, "tag_end", None)
listening = ctypes.POINTER(c_uint32).in_dll(_quick, "ktally_listening")


def fitting(what: str, number: SupportsIndex, low: int = -1 << 63,
            high: int = (1 << 63) - 1) -> int:
    """Refuse an integer whose high bits ctypes would silently drop."""
    value = index(number)
    if low <= value <= high:
        return value
    raise OverflowError(f"the {what} must be from {low} to {high}")
