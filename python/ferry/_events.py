"""The stream of events, resumed by id wherever it breaks."""
from __future__ import annotations

import contextlib
import json
from collections.abc import Generator, Iterator
from dataclasses import dataclass

import httpx

from ._connection import Connection
from ._deadline import Deadline
from ._errors import Timeout, Unavailable
from .records import State


@dataclass(frozen=True)
class Event:
    """A job has changed its state. `id` is the event's own, and `time` is in milliseconds since 1970."""

    id: int
    job_id: str
    user: str
    state: State
    cluster: str | None
    exit_code: int | None
    time: int


@dataclass(frozen=True)
class Reset:
    """Events were missed, so the jobs must be read again."""

    id: int


class EventStream(Iterator["Event | Reset"]):
    """Has every event from the moment it is made. After an exception, iterating again resumes it."""

    def __init__(self, connection: Connection, deadline: Deadline, *, after: int | None = None,
                 user: str | None = None, job: str | None = None) -> None:
        self._connection = connection
        self._deadline = deadline.copy()
        self._filter = {"user": user, "job": job}
        self._closed = False
        self.last_id = after
        self._messages = self._follow()
        # The first message says where the stream starts.
        next(self._messages)

    def __next__(self) -> Event | Reset:
        try:
            while not self._closed:
                event = next(self._messages)
                if event is not None:
                    return event
        except BaseException as error:
            self._messages = self._follow()
            if not (self._closed and isinstance(error, (Timeout, StopIteration))):
                raise
        raise StopIteration

    def close(self) -> None:
        """Ends the iteration, also in another thread."""
        self._closed = True
        self._deadline.expire()
        # While another thread is reading, this fails, and that thread releases the connection.
        with contextlib.suppress(ValueError):
            self._messages.close()

    def __enter__(self) -> EventStream:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _follow(self) -> Generator[Event | Reset | None, None, None]:
        failures = silent = 0
        while True:
            start = self.last_id
            silent += 1
            response = self._connection.send("GET", "events", query={**self._filter, "after": start}, stream=True,
                                             deadline=self._deadline)
            with contextlib.closing(response), contextlib.suppress(httpx.RequestError):
                rest = b""
                for piece in self._deadline.read(response):
                    *messages, rest = (rest + piece).split(b"\n\n")
                    for message in messages:
                        silent = 0
                        yield self._take(message.decode())
            if silent > 10:
                raise Unavailable(f"{self._connection.address} sends no events; a proxy may be holding them back")
            failures = failures + 1 if self.last_id == start else 0
            self._deadline.pause(failures)

    def _take(self, message: str) -> Event | Reset | None:
        fields = dict(line.partition(": ")[::2] for line in message.split("\n"))
        if "id" not in fields:
            return None
        self.last_id = int(fields["id"])
        if fields.get("event") != "job":
            return Reset(self.last_id) if fields.get("event") == "reset" else None
        data = json.loads(fields["data"])
        return Event(self.last_id, data["id"], data["user"], data["state"], data["cluster"], data["exit_code"],
                     data["time"])
