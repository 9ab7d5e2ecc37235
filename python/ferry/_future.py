"""The future of an executor's job, and what the executor knows about it."""
from __future__ import annotations

import concurrent.futures
import threading
from typing import Any, TypeVar

from ._job import Job
from ._pickling import Pickled

T = TypeVar("T")


class JobFuture(concurrent.futures.Future[T]):
    """`job` is the job that runs the call, or None until the gateway has accepted it."""

    job: Job | None = None


class Call:
    """One element's work: a call of `submit`, or a chunk of `map`. Any thread may start or settle it."""

    def __init__(self, is_chunk: bool) -> None:
        self.future: JobFuture[Any] = JobFuture()
        self.arguments = Pickled("", {})
        self.classes: dict[int, type] = {}
        self.mark = ""
        self._is_chunk = is_chunk
        self._lock = threading.Lock()
        self._started: bool | None = None
        self._settled = False

    def start(self) -> bool:
        """Marks the future as running, or tells its waiters that it is cancelled, which may be done only once."""
        with self._lock:
            if self._started is None:
                self._started = self.future.set_running_or_notify_cancel()
            return self._started

    def settle(self, results: list[Any], error: BaseException | None) -> None:
        if not self.start():
            return
        with self._lock:
            if self._settled:
                return
            self._settled = True
        if error is not None:
            self.future.set_exception(error)
        else:
            self.future.set_result(results if self._is_chunk else results[0])

    def fail(self, error: BaseException) -> None:
        self.settle([], error)
