# SPDX-License-Identifier: MIT
"""Spans: where a thread's time goes."""

from __future__ import annotations

import functools
import inspect
import threading
from typing import Any, Callable, Generator, SupportsFloat, TypeVar, cast

from . import _library
from ._library import listening

_Function = TypeVar("_Function", bound=Callable[..., Any])


class _Thread(threading.local):
    """A handle points into its thread's memory, so no other may see it."""

    def __init__(self) -> None:
        self.open: list[tuple[span, int | None]] = []


_thread = _Thread()


def _encoded(text: str) -> bytes:
    """Names may come from a program's data, so no text is refused."""
    if str.isprintable(text):
        return text.encode()
    data = str.encode(text, "utf-8", "backslashreplace")
    return data.replace(b"\0", b"\\x00")


class span:
    """A span, as a context manager or a decorator.

    One object may be used again, within itself, and by several threads.
    """

    __slots__ = ("_backend", "_name")

    def __init__(self, backend: str, name: str) -> None:
        self._backend = _encoded(backend)
        self._name = _encoded(name)

    def __enter__(self) -> None:
        _thread.open.append((self, _library.span_begin(self._backend, self._name)
                             if listening[0] else None))

    def __exit__(self, kind: object, error: object, trace: object) -> None:
        spans = _thread.open
        if (spans and spans[-1][0] is self) or self._make_innermost(spans):
            handle = spans.pop()[1]
            if handle:
                _library.span_end(handle)

    def _make_innermost(self, spans: list[tuple[span, int | None]]) -> bool:
        """End the spans that a suspended generator or task left inside this.

        The library ends spans innermost first. Return False if this one has
        been ended that way itself, or was begun on another thread.
        """
        if not any(owner is self for owner, _ in reversed(spans)):
            return False
        while spans and spans[-1][0] is not self:
            handle = spans.pop()[1]
            if handle:
                _library.measure(b"ended early", 1, b"")
                _library.span_end(handle)
        return bool(spans)

    def __call__(self, function: _Function) -> _Function:
        """Time each call, or each step of a generator or a coroutine."""
        def call(*args: Any, **kwargs: Any) -> Any:
            with self:
                return function(*args, **kwargs)

        def generate(*args: Any, **kwargs: Any) -> Generator[Any, Any, Any]:
            return (yield from _Steps(self, function(*args, **kwargs)))

        async def run(*args: Any, **kwargs: Any) -> Any:
            return await _Steps(self, function(*args, **kwargs))

        if inspect.isasyncgenfunction(function):
            raise TypeError("a span cannot decorate an asynchronous "
                            "generator; use 'with' between its yields")
        wrapper = (run if inspect.iscoroutinefunction(function) else
                   generate if inspect.isgeneratorfunction(function) else call)
        return cast(_Function, functools.wraps(function)(wrapper))


class _Steps(Generator[Any, Any, Any]):
    """Stands for a generator or a coroutine, with a span on each resumption.

    While that is suspended, its thread does other work, and another thread
    may resume it. So no span can stay open from one step to the next.
    """

    def __init__(self, around: span, inner: Any) -> None:
        self._around = around
        self._inner = inner

    def __await__(self) -> _Steps:
        return self

    def send(self, value: Any) -> Any:
        with self._around:
            return self._inner.send(value)

    def throw(self, *error: Any) -> Any:
        with self._around:
            return self._inner.throw(*error)

    def close(self) -> None:
        with self._around:
            self._inner.close()


def instant(backend: str, name: str) -> None:
    """Record an event with no duration."""
    _library.instant(_encoded(backend), _encoded(name))


def measure(name: str, value: SupportsFloat, units: str = "") -> None:
    """Attach a figure to this thread's innermost open span."""
    _library.measure(_encoded(name), float(value), _encoded(units))


def tag(number: int) -> None:
    """Group the spans that this thread begins from now on. 0 is no group."""
    _library.tag(_library.fitting("tag", number, 0, (1 << 64) - 1))
