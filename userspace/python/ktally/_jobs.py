# SPDX-License-Identifier: MIT
"""Jobs: work that waits in a queue, and then runs on a device or a worker."""

from __future__ import annotations

import ctypes

from . import _library
from ._library import UINT32_MAX, UINT64_MAX, bounded
from ._spans import job_id


class Backend:
    """What runs jobs. It owns no counters, and lasts as long as the process.

    Without the kernel module it records nothing, and `error` says why.
    """

    def __init__(self, name: str) -> None:
        info = _library.BackendInfo(_library.strictly_encoded("name", name))
        handle = _library.backend_register(info, ctypes.sizeof(info), 0, 0, 0)
        # ctypes refuses to pickle a pointer, which no other process could use.
        self._handle = ctypes.c_void_p(handle)
        self.error = None if handle else _library.refusal(stacklevel=2)


class Job:
    """A job that waits from now on. Any thread may begin and end it."""

    def __init__(self, backend: Backend, name: str, id: int = 0) -> None:
        # The memory has this pointer too, so it must keep the job from pickle.
        self._backend = backend._handle
        self._memory = _library.JobMemory()
        _library.job_submit(self._memory, self._backend, _library.encoded(name),
                            bounded("id", id, 0, UINT64_MAX) or job_id())

    def begin(self, core: int = 0) -> None:
        """The job starts to run, on that core of its backend."""
        _library.job_begin(self._memory, bounded("core", core, 0, UINT32_MAX))

    def end(self) -> None:
        """The job is finished. Ending it again does nothing."""
        _library.job_end(self._memory)
