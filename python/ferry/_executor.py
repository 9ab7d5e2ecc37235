"""Runs Python functions as jobs."""
from __future__ import annotations

import atexit
import concurrent.futures
import contextlib
import inspect
import queue
import re
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from ._client import Client
from ._errors import Conflict
from ._future import Call, JobFuture
from ._pickling import Pickled, own_modules_by_value, pickle_line
from ._script import shell_part
from ._sender import Sender
from ._tracker import Tracker, start_thread

T = TypeVar("T")
if TYPE_CHECKING:
    from typing_extensions import ParamSpec
    P = ParamSpec("P")

_Chunk = list[tuple[tuple[Any, ...], dict[str, Any]]]
# The executor sets these itself, or needs the output to be kept.
_OWN_FIELDS = {"command", "script", "array", "output", "key"}


class Executor(concurrent.futures.Executor):
    """Runs functions on any cluster of the federation, with no shared files.

    `fields` are those of `Client.submit`, such as `queue` or `memory_bytes`, and apply to every job. A node needs
    the caller's minor version of Python: `python` names that program, and `setup` has lines of Bash that run first.
    Results are unpickled, which trusts the cluster that ran the job.
    """

    def __init__(self, client: Client | None = None, *, python: str | None = None, setup: str = "",
                 **fields: Any) -> None:
        for field in fields:
            if field in _OWN_FIELDS or field not in inspect.signature(Client.submit).parameters:
                raise TypeError(f"An executor's jobs cannot be given `{field}`")
        self._cleanup = contextlib.ExitStack()
        if client is None:
            client = Client()
            self._cleanup.callback(client.close)
        self._tracker = Tracker(client)
        self._sender = Sender(client, self._tracker, shell_part(python, setup), fields)
        self._lock = threading.RLock()
        self._shut_down = False
        self._unfinished: dict[Call, None] = {}
        self._outbox: queue.SimpleQueue[tuple[str, Pickled, Sequence[Call]] | None] = queue.SimpleQueue()
        # After an interrupt, `Thread.join` may return although the thread goes on.
        self._ended = threading.Event()
        start_thread(self._send_all)
        # As with the standard executors, the program does not end before its futures.
        atexit.register(self.shutdown)

    def submit(self, fn: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> JobFuture[T]:
        """Runs `fn(*args, **kwargs)` as a job. Any failure, even to submit it, is the future's exception."""
        return self._enqueue(fn, [[(args, kwargs)]], are_chunks=False)[0]

    def map(self, fn: Callable[..., T], *iterables: Iterable[Any], timeout: float | None = None,
            chunksize: int = 1) -> Iterator[T]:
        """Runs `fn` on the items as arrays, with `chunksize` items in each element, and yields results in order."""
        if chunksize < 1:
            raise ValueError("chunksize must be at least 1")
        end = None if timeout is None else time.monotonic() + timeout
        items: _Chunk = [(arguments, {}) for arguments in zip(*iterables)]
        chunks = [items[start:start + chunksize] for start in range(0, len(items), chunksize)]
        return _results_in_order(self._enqueue(fn, chunks, are_chunks=True), end)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """Takes no more calls. `cancel_futures` kills the jobs that have not started."""
        with self._lock:
            self._shut_down = True
            self._outbox.put(None)
        if cancel_futures:
            for call in self._unfinished.copy():
                call.future.cancel()
        try:
            if wait:
                self._ended.wait()
        except KeyboardInterrupt:
            self._kill_all()
            raise

    def __exit__(self, kind: type[BaseException] | None, *details: object) -> None:
        if kind is not None and issubclass(kind, KeyboardInterrupt):
            self._kill_all()
        self.shutdown()

    def _kill_all(self) -> None:
        """Ctrl-C reaches the workers of a local pool by itself, but not these jobs."""
        running = [call.future for call in self._unfinished.copy() if not call.future.cancel()]
        for future in running:
            with contextlib.suppress(Conflict):
                if future.job is not None:
                    future.job.cancel()

    def _enqueue(self, function: Callable[..., Any], chunks: Sequence[_Chunk],
                 are_chunks: bool) -> list[JobFuture[Any]]:
        calls = [Call(are_chunks) for _ in chunks]
        pickled = _pickle_all(function, chunks, calls)
        name = re.sub(r"[^\w.-]", "", str(getattr(function, "__name__", "")))[:100] or "python"
        with self._lock:
            if self._shut_down:
                raise RuntimeError("cannot schedule new futures after shutdown")
            for call in calls:
                self._remember(call)
            self._outbox.put((name, pickled, calls))
        return [call.future for call in calls]

    def _remember(self, call: Call) -> None:
        def forget(future: object) -> None:
            # `wait` and `as_completed` learn of a cancelled future only from this.
            call.start()
            del self._unfinished[call]

        self._unfinished[call] = None
        call.future.add_done_callback(forget)

    def _send_all(self) -> None:
        for name, function, calls in iter(self._outbox.get, None):
            try:
                self._sender.send(name, function, calls)
            except BaseException as error:
                for call in calls:
                    if call.future.job is None:
                        call.fail(error)
            # The calls lead to their results, which the caller may long have dropped.
            del function, calls
        try:
            self._tracker.finish()
            self._cleanup.close()
        finally:
            atexit.unregister(self.shutdown)
            self._ended.set()


def _pickle_all(function: object, chunks: Sequence[_Chunk], calls: Sequence[Call]) -> Pickled:
    """This runs in the caller's thread, so that later changes to the arguments do not reach the jobs."""
    with own_modules_by_value():
        try:
            pickled = pickle_line(function)
        except Exception as error:
            for call in calls:
                call.fail(error)
            return Pickled("", {})
        for call, chunk in zip(calls, chunks):
            try:
                call.arguments = pickle_line(chunk)
            except Exception as error:
                call.fail(error)
    return pickled


def _results_in_order(futures: list[JobFuture[list[T]]], end: float | None) -> Iterator[T]:
    futures.reverse()
    try:
        while futures:
            yield from futures[-1].result(None if end is None else end - time.monotonic())
            futures.pop()
    finally:
        for future in reversed(futures):
            future.cancel()
