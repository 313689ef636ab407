# SPDX-License-Identifier: MIT
"""Counters and gauges."""

from __future__ import annotations

import ctypes
from functools import partial
from typing import TYPE_CHECKING, Callable, SupportsIndex, TypeVar

from . import _library
from ._library import UINT32_MAX, bounded, strictly_encoded

if TYPE_CHECKING:
    from fractions import Fraction

_Self = TypeVar("_Self", bound="Counter")


def connection_error() -> str | None:
    """Say why this process counts in private memory, if it does."""
    reason: bytes | None = _library.connection_error()
    return reason.decode(errors="replace") if reason else None


class Counter:
    """This process's share of something that accumulates.

    The arguments are the fields of struct ktally_counter_info. An invalid
    definition raises ValueError. One that only this machine refuses, for a
    quota or a clash, gives a counter that does nothing; `error` says why.
    """

    __slots__ = ("_handle", "_remake", "error")
    _KIND = 0

    _handle: ctypes.c_void_p
    _remake: Callable[[], Counter]
    error: str | None

    def __init__(self, category: str, name: str, *, description: str = "",
                 units: str = "", multiplier: int | Fraction = 1,
                 step: bool = False, device: str = "", cores: int = 1,
                 set: str = "", key: str = "") -> None:
        texts = {"category": category, "name": name, "units": units,
                 "description": description, "device": device, "set": set,
                 "key": key}
        if not hasattr(multiplier, "denominator"):
            raise TypeError("the multiplier must be an int or a Fraction")
        info = _library.CounterInfo(
            kind=self._KIND, interpolation=bool(step),
            numerator=bounded("multiplier's numerator", multiplier.numerator,
                              -1 << 31, (1 << 31) - 1),
            denominator=bounded("multiplier's denominator",
                                multiplier.denominator, 1, UINT32_MAX),
            cores=bounded("number of cores", cores, 0, UINT32_MAX),
            **{field: strictly_encoded(field, text)
               for field, text in texts.items()})
        self._remake = partial(type(self), multiplier=multiplier, step=step,
                               cores=cores, **texts)
        self._join(_library.counter_register(info))

    def _join(self, handle: int | None) -> None:
        self._handle = ctypes.c_void_p(handle)
        self.error = None if handle else _library.refusal(stacklevel=3)

    def __reduce__(self) -> tuple[Callable[[], Counter], tuple[()]]:
        """A handle means nothing in another process, so a copy joins anew."""
        return self._remake, ()

    def core(self: _Self, core: int) -> _Self:
        """Return one core's instance, which is worth keeping."""
        handle = _library.counter_core(
            self._handle, bounded("core", core, 0, UINT32_MAX))
        if self._handle and not handle:
            raise IndexError(f"the counter has no core {core}")
        instance = object.__new__(type(self))
        instance._handle = ctypes.c_void_p(handle)
        instance._remake = partial(self.core, core)
        instance.error = self.error
        return instance

    def inc(self) -> None:
        """Add 1."""
        _library.inc(self._handle)

    def add(self, amount: SupportsIndex) -> None:
        """Add a signed 64-bit amount."""
        # The general check is a call, which costs half as much as the add.
        if type(amount) is not int or amount >> 63:
            amount = bounded("amount", amount)
        _library.add(self._handle, amount)

    def sub(self, amount: SupportsIndex) -> None:
        """Subtract a signed 64-bit amount."""
        _library.sub(self._handle, bounded("amount", amount))

    def set(self, value: SupportsIndex) -> None:
        """Set this process's share."""
        _library.set_share(self._handle, bounded("value", value))

    def read(self) -> int:
        """Return this process's share."""
        share: int = _library.read(self._handle)
        return share


class Gauge(Counter):
    """This process's share of a level, which leaves with the process."""

    __slots__ = ()
    _KIND = 1


def find(key: str) -> Counter:
    """Join a counter or a gauge that is already defined.

    If there is none, the result does nothing, and its `error` says so.
    """
    counter = object.__new__(Counter)
    counter._remake = partial(find, key)
    counter._join(_library.counter_find(strictly_encoded("key", key)))
    return counter
