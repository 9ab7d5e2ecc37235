"""A handle on one job, array or element."""
from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Literal

from ._connection import Connection
from ._deadline import Deadline
from ._output import OutputReader, as_text
from ._waiting import ENDED, STARTED, await_state, job_path
from .records import ExplainedJob, JobRecord, Use

Stream = Literal["stdout", "stderr"]


def list_jobs(connection: Connection, query: Mapping[str, Any]) -> Iterator[JobRecord]:
    after = None
    while True:
        page = connection.get("jobs", {**query, "after": after})
        yield from page["jobs"]
        if (after := page["next"]) is None:
            return


class Job:
    """Names a job at a gateway, and holds none of its state. `Client.submit` and `Client.job` make one.

    `messages` has the warnings of its submission. The `key` of a method that changes the job is for
    repeating a request after `OutcomeUnknown`.
    """

    def __init__(self, connection: Connection, id: str | int, messages: Sequence[str] = ()) -> None:
        self.id = str(id)
        # Anything else could lead to another route.
        if not re.fullmatch(r"[0-9]+(\[[0-9]+\])?(@[^/]+)?", self.id):
            raise ValueError(f"{self.id!r} is not a job's id, such as 12, 12[3] or 12@east")
        self.messages = list(messages)
        self._connection = connection
        self._path = job_path(self.id)

    def __repr__(self) -> str:
        return f"<ferry.Job {self.id} at {self._connection.address}>"

    def __str__(self) -> str:
        return self.id

    def read(self) -> ExplainedJob:
        """Returns the job's present record, with its timeline."""
        record: ExplainedJob = self._connection.get(self._path)
        return record

    def why(self) -> str:
        """Says why the job waits, or how it ended, as `ferry why` does."""
        return self.read()["why"]

    def use(self) -> Use | None:
        """Returns what the job uses now, or None unless it runs and has been measured."""
        return self.read().get("use")

    def element(self, index: int) -> Job:
        """Names one element of this array."""
        number, at, origin = self.id.partition("@")
        return Job(self._connection, f"{number}[{index}]{at}{origin}")

    def elements(self) -> Iterator[JobRecord]:
        """Yields the records of this array's elements."""
        return list_jobs(self._connection, {"array": self.id, "limit": 1000})

    def wait(self, timeout: float | None = None) -> ExplainedJob:
        """Returns the job's record once it is DONE or EXIT."""
        return await_state(self._connection, self.id, ENDED, Deadline(timeout, f"Job {self.id} did not end"))

    def wait_for_start(self, timeout: float | None = None) -> ExplainedJob:
        """Returns the job's record once it has started, or has ended without starting."""
        deadline = Deadline(timeout, f"Job {self.id} did not start")
        return await_state(self._connection, self.id, STARTED | ENDED, deadline)

    def output(self, stream: Stream = "stdout") -> str:
        """Returns what the job's last run has written so far. Bytes that are not UTF-8 become U+FFFD."""
        return self.output_bytes(stream).decode(errors="replace")

    def output_bytes(self, stream: Stream = "stdout") -> bytes:
        written = bytearray()
        for piece in OutputReader(self._connection, self.id, stream, Deadline()).read():
            if piece is None:
                written.clear()
            else:
                written += piece
        return bytes(written)

    def follow(self, stream: Stream = "stdout", *, timeout: float | None = None,
               on_restart: Callable[[], object] | None = None) -> Iterator[str]:
        """Waits for the job to start, and yields its output in pieces until it has ended.

        If the job runs again, `on_restart` is called, and the new run's output follows from its start.
        """
        deadline = Deadline(timeout, f"Job {self.id} did not end")
        return as_text(OutputReader(self._connection, self.id, stream, deadline).follow(), on_restart)

    def cancel(self, *, key: str | None = None) -> None:
        """Ends the job, as `bkill` does. It returns once the gateway has stored the request."""
        self._control("kill", key)

    def hold(self, *, key: str | None = None) -> None:
        """Holds a waiting job, or suspends a running one."""
        self._control("hold", key)

    def resume(self, *, key: str | None = None) -> None:
        self._control("resume", key)

    def signal(self, signal: str | int, *, key: str | None = None) -> None:
        """Sends a signal, given as `"USR1"` or `signal.SIGUSR1`."""
        # Numbers differ between systems, so a member of `signal.Signals` travels by its name.
        self._control("signal", key, signal=getattr(signal, "name", signal))

    def requeue(self, *, hold: bool = False, key: str | None = None) -> None:
        """Runs the job again. With `hold`, it first waits for `resume`."""
        self._control("requeue", key, hold=hold)

    def change(self, *, key: str | None = None,
               **fields: str | int | os.PathLike[str] | Sequence[str] | None) -> None:
        """Changes a job that has not started. The fields are named as in `submit`, and None resets one."""
        self._connection.act("PATCH", self._path, fields, key)

    def _control(self, action: str, key: str | None, **body: object) -> None:
        self._connection.act("POST", f"{self._path}/{action}", body, key)
