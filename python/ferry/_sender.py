"""Packs an executor's calls into arrays, and submits them."""
from __future__ import annotations

import collections
import secrets
from collections.abc import Mapping, Sequence
from typing import Any

from ._client import Client
from ._deadline import Deadline
from ._errors import BadRequest, Refused, Unavailable
from ._future import Call
from ._pickling import Pickled
from ._script import SCRIPT_BYTES, script_for
from ._tracker import Tracker

# Each element gets the whole script, with the arguments of all the others.
_ARGUMENT_BYTES = 2**20
_MOST_ELEMENTS = 1000


class Sender:
    def __init__(self, client: Client, tracker: Tracker, shell: str, fields: Mapping[str, Any]) -> None:
        self._client = client
        self._tracker = tracker
        self._shell = shell
        self._fields = fields
        self._most_elements = _MOST_ELEMENTS

    def send(self, name: str, function: Pickled, calls: Sequence[Call]) -> None:
        """Each call ends up with the tracker, or with a future that is done."""
        mark = secrets.token_hex(12)
        room = SCRIPT_BYTES - len(script_for(self._shell, mark, function.line, []).encode())
        waiting = collections.deque(calls)
        most = self._most_elements
        while batch := _take_batch(waiting, most, room):
            try:
                self._submit(name, mark, function, batch)
                self._most_elements = most
                continue
            except Exception as error:
                # The largest array depends on MAX_JOB_ARRAY_SIZE, limits and hooks, so only trying finds it.
                if isinstance(error, Refused) and len(batch) > 1:
                    most = len(batch) // 2
                # A limit on pending jobs makes room as the executor's earlier jobs start.
                elif isinstance(error, Unavailable) and error.status == 429 and self._tracker.has_jobs():
                    Deadline().pause(0, at_least=1)
                else:
                    for call in (*batch, *waiting):
                        call.fail(error)
                    return
            waiting.extendleft(reversed(batch))

    def _submit(self, name: str, mark: str, function: Pickled, batch: Sequence[Call]) -> None:
        script = script_for(self._shell, mark, function.line, [call.arguments.line for call in batch])
        fields: dict[str, Any] = {"name": name, "portable": True, **self._fields}
        with self._tracker.submitting():
            array = self._client.submit(script=script, array=f"1-{len(batch)}", **fields)
            for call in batch:
                call.mark, call.classes = mark, {**function.classes, **call.arguments.classes}
                call.arguments = Pickled("", {})
            self._tracker.add(array, batch)


def _take_batch(waiting: collections.deque[Call], most: int, room: int) -> list[Call]:
    batch: list[Call] = []
    used = 0
    while waiting and len(batch) < most:
        size = len(waiting[0].arguments.line) + 1
        if batch and used + size > min(room, _ARGUMENT_BYTES):
            break
        call = waiting.popleft()
        if size > room:
            call.fail(BadRequest(f"With its function and arguments, the job's script has {SCRIPT_BYTES - room + size} "
                                 f"bytes, and the bound is {SCRIPT_BYTES}. Pass large data in files"))
        if not call.future.done():
            batch.append(call)
            used += size
    return batch
