# SPDX-License-Identifier: GPL-2.0
"""Usage: python_cases.py CASE...

The programs that python_test.sh runs. Each checks what it can see itself.
"""

import asyncio
import atexit
import contextlib
import copy
import inspect
import os
import pickle
import sys
import threading
import time
import types
import warnings
from fractions import Fraction

import ktally


def raises(kind, text, function, *args, **kwargs):
    try:
        function(*args, **kwargs)
    except kind as error:
        assert text in str(error), error
        return error
    raise AssertionError(f"{function} took {args} {kwargs}")


def in_threads(count, function):
    threads = [threading.Thread(target=function) for _ in range(count)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


def connected():
    assert ktally.connection_error() is None


def unconnected():
    assert "not loaded" in ktally.connection_error()
    missing = ktally.find("other.counter")
    missing.core(1).inc()
    assert "other.counter" in missing.error and missing.read() == 0


def counters():
    big = ktally.Counter("py", "Big")
    big.add((1 << 63) - 1)
    big.sub(1 << 40)
    big.inc()
    assert big.read() == (1 << 63) - (1 << 40) and big.error is None

    heat = ktally.Gauge(
        "py", "Wärme", description="How hot", units="°C", step=True, cores=3,
        multiplier=Fraction(-1, 1000), device="npu", set="All", key="py.heat")
    heat.core(2).set(-1 << 63)
    assert [heat.core(n).read() for n in range(3)] == [0, 0, -1 << 63]
    raises(IndexError, "no core 3", heat.core, 3)
    assert pickle.loads(pickle.dumps(heat.core(2))).read() == -1 << 63

    runs = ktally.find("armnn_runtime.inferences_run")
    copy.deepcopy(runs).add(5)
    assert runs.read() == 5


def bad_input():
    kept = ktally.Counter("py", "Kept")
    kept.set(7)
    for update in kept.add, kept.sub, kept.set:
        raises(OverflowError, "must be from", update, 1 << 63)
        raises(OverflowError, "must be from", update, (-1 << 63) - 1)
        raises(TypeError, "float", update, 1.5)
    assert kept.read() == 7
    raises(OverflowError, "core", kept.core, 1 << 32)
    raises(OverflowError, "tag", ktally.tag, -1)
    raises(ValueError, "NUL", ktally.find, "py.kept\0more")
    raises(ValueError, "NUL", ktally.Counter, "py", "Kept\0more")
    raises(ValueError, "name is empty", ktally.Counter, "py", "")
    raises(ValueError, "name", ktally.Counter, "py", "a\x1bb")
    raises(ValueError, "name", ktally.Counter, "py", "n" * 256)
    for kind, text, arguments in (
            (ValueError, "1024", {"cores": 1025}),
            (OverflowError, "cores", {"cores": (1 << 32) + 2}),
            (OverflowError, "numerator", {"multiplier": 1 << 31}),
            (ValueError, "zero", {"multiplier": 0}),
            (TypeError, "Fraction", {"multiplier": 0.001})):
        raises(kind, text, ktally.Counter, "py", "Bad", **arguments)

    with warnings.catch_warnings(record=True) as heard:
        warnings.simplefilter("always")
        clash = ktally.Gauge("py", "Kept")
    clash.set(1)
    assert "kind" in clash.error and kept.read() == 7
    assert [each.filename for each in heard] == (
        [] if ktally.connection_error() else [__file__])


def threads():
    hits = ktally.Counter("py", "Threads")
    shared = ktally.span("py", "shared")

    def work():
        for _ in range(200):
            with shared, shared:
                hits.inc()
                os.sched_yield()

    in_threads(4, work)
    assert hits.read() == 800


def forks():
    hits = ktally.Counter("py", "Forks")
    hits.add(10)
    with ktally.span("py", "forking"):
        child = os.fork()
        with ktally.span("py", "parent" if child else "child"):
            hits.inc()
    if not child:
        with ktally.span("py", "child"):
            pass
        os._exit(hits.read())
    assert os.WEXITSTATUS(os.waitpid(child, 0)[1]) == 1
    assert hits.read() == 11


def functions():
    @ktally.span("py", "recurse")
    def recurse(depth, *, fail=False):
        """Text"""
        if fail and not depth:
            raise KeyError("deep")
        return depth and recurse(depth - 1, fail=fail) + 1

    assert (recurse.__name__, recurse.__doc__) == ("recurse", "Text")
    assert recurse(1) == 1
    raises(KeyError, "deep", recurse, 1, fail=True)
    ktally.tag((1 << 32) + 1)
    with ktally.span("py", "nul\0é\udcff"):
        ktally.measure("work", 2.5, "MACs")
        ktally.instant("py", "marker")
    ktally.tag(0)


def generators():
    closed = []

    @ktally.span("py", "generator")
    def echo():
        try:
            yield (yield "first")
        except KeyError:
            return "caught"
        finally:
            closed.append(True)

    assert inspect.isgeneratorfunction(echo)
    steps = echo()
    assert next(steps) == "first"
    in_threads(1, lambda: closed.append(steps.send("sent")))
    raises(StopIteration, "caught", steps.throw, KeyError())
    steps = echo()
    next(steps)
    steps.close()
    assert closed == ["sent", True, True]


def coroutines():
    @types.coroutine
    def pause():
        yield

    @ktally.span("py", "coroutine")
    async def task(result):
        await pause()
        return result

    async def stream():
        yield

    assert inspect.iscoroutinefunction(task)
    first, second = task("one"), task("two")
    first.send(None)
    second.send(None)
    raises(StopIteration, "one", first.send, None)
    raises(KeyError, "cancel", second.throw, KeyError("cancel"))
    raises(TypeError, "asynchronous", ktally.span("py", "stream"), stream)


def suspended():
    def hold(name):
        with ktally.span("py", name):
            yield

    first, second, moved = hold("first"), hold("second"), hold("moved")
    next(first)
    next(second)
    first.close()
    in_threads(1, lambda: next(moved))
    with ktally.span("py", "bystander"):
        second.close()
        moved.close()
        with ktally.span("py", "inside"):
            pass


def tasks():
    """Prints the least and the most that each request can have taken."""
    shared = ktally.span("py", "request")

    async def request(number, seconds):
        ktally.tag(number)
        before = time.monotonic_ns()
        with shared:
            began = time.monotonic_ns()
            for _ in range(2):
                await asyncio.sleep(seconds / 2)
                with ktally.span("py", "step"):
                    pass
                await asyncio.to_thread(ktally.measure, "owner", number)
            copy.deepcopy(shared)
            ktally.measure("owner", number)
            least = time.monotonic_ns() - began
        print([number, least, time.monotonic_ns() - before])

    @ktally.span("py", "decorated")
    async def decorated():
        with contextlib.ExitStack() as stack:
            stack.enter_context(ktally.span("py", "stacked"))
            await asyncio.sleep(0.2)

    async def main():
        await asyncio.gather(request(1, 0.1), request(0, 0.5), decorated(),
                             request(2, 0.3))

    asyncio.run(main())
    explicit = ktally.async_begin("py", "explicit")
    in_threads(1, lambda: ktally.async_end(explicit))
    ktally.tag_end()
    ktally.tag(0)
    last = ktally.span("py", "last")
    last.__enter__()
    atexit.register(last.__exit__, None, None, None)
    now = time.monotonic_ns()
    ktally.span_at("py", "given", now - 1234, now)


def explicit_spans():
    ktally.instant("py", "connect")
    assert ktally.is_listening() == (ktally.connection_error() is None)
    first = ktally.span_begin("py", "fiber1")
    ktally.span_resume(None)
    second = ktally.span_begin("py", "fiber2")
    ktally.span_resume(first)
    ktally.measure("owner", 1)
    ktally.span_resume(second)
    ktally.measure("owner", 2)
    ktally.span_end(second)
    ktally.span_end(second)
    in_threads(1, lambda: ktally.span_end(first))

    ktally.thread_enable(False)
    ktally.span_end(ktally.span_begin("py", "disabled"))
    ktally.thread_enable(True)

    macs = ktally.Counter("py", "MACs")
    raises(ValueError, "at most 8", ktally.thread_instruments, False, [macs] * 9)
    ktally.thread_instruments(cpu_time=True, counters=[macs])
    with ktally.span("py", "instrumented"):
        macs.add(42)
    ktally.thread_instruments()


def jobs():
    pool = ktally.Backend("pool")
    assert (pool.error is None) == (ktally.connection_error() is None)
    with ktally.span("py", "submit"):
        linked = ktally.Job(pool, "resize")
    given = ktally.Job(pool, "encode", id=77)
    time.sleep(0.05)
    in_threads(1, lambda: linked.begin(core=3))
    time.sleep(0.02)
    linked.end()
    linked.end()
    given.begin()
    given.end()
    assert 0 != ktally.job_id() != ktally.job_id()
    raises(OverflowError, "core", given.begin, -1)
    raises(ValueError, "NUL", ktally.Backend, "a\0")
    raises(ValueError, "pointers", pickle.dumps, given)


for case in sys.argv[1:]:
    globals()[case]()
