"""Reads and follows a job's output. A piece that is None says that a new run starts again from nothing."""
from __future__ import annotations

import codecs
import contextlib
from collections.abc import Callable, Iterable, Iterator

import httpx

from ._connection import Connection
from ._deadline import Deadline
from ._errors import Conflict, OutputGone
from ._waiting import ENDED, STARTED, WAITING, await_state, job_path

_PAGE_BYTES = 256 * 1024


class OutputReader:
    def __init__(self, connection: Connection, job_id: str, stream: str, deadline: Deadline) -> None:
        self._connection = connection
        self._job_id = job_id
        self._stream = stream
        self._deadline = deadline
        self._offset = 0
        self._attempt: str | None = None

    def read(self) -> Iterator[bytes | None]:
        """Yields what the job has written so far."""
        while True:
            response = self._ask(follow=False)
            if self._starts_again(response):
                yield None
                continue
            self._offset += len(response.content)
            yield response.content
            if response.headers["Ferry-Ended"] == "true" or not response.content:
                return
            # A job that keeps writing must not keep its reader for ever.
            if len(response.content) < _PAGE_BYTES and not self._has_ended():
                return

    def follow(self) -> Iterator[bytes | None]:
        """Yields all that the job writes, until it has ended."""
        failures = 0
        ended = False
        while True:
            start = self._offset
            try:
                with contextlib.closing(self._ask(follow=True)) as response:
                    if self._starts_again(response):
                        ended = False
                        yield None
                        continue
                    for piece in self._deadline.read(response):
                        self._offset += len(piece)
                        yield piece
                # Only a job's origin has its events.
                if ended or "@" in self._job_id:
                    return
                # A run has ended, but the job may get another. Asking once more shows whether it did.
                ended = await_state(self._connection, self._job_id, WAITING | ENDED, self._deadline)["state"] in ENDED
                continue
            except Conflict:
                await_state(self._connection, self._job_id, STARTED | ENDED, self._deadline)
            except OutputGone:
                if ended:
                    return
                raise
            except httpx.RequestError:
                pass
            failures = failures + 1 if self._offset == start else 0
            self._deadline.pause(failures)

    def _has_ended(self) -> bool:
        return self._connection.get(job_path(self._job_id), deadline=self._deadline)["state"] in ENDED

    def _ask(self, follow: bool) -> httpx.Response:
        query = {"stream": self._stream, "offset": self._offset, "follow": follow}
        return self._connection.send("GET", job_path(self._job_id) + "/output", query=query, stream=follow,
                                     deadline=self._deadline)

    def _starts_again(self, response: httpx.Response) -> bool:
        earlier, self._attempt = self._attempt, response.headers["Ferry-Attempt"]
        if earlier in (None, self._attempt):
            return False
        self._offset = 0
        return True


def as_text(pieces: Iterable[bytes | None], on_restart: Callable[[], object] | None) -> Iterator[str]:
    decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
    for piece in pieces:
        if text := decoder.decode(piece or b"", final=piece is None):
            yield text
        if piece is None and on_restart:
            on_restart()
    if text := decoder.decode(b"", final=True):
        yield text
