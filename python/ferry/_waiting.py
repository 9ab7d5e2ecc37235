"""Waits for a job's state, without polling."""
from __future__ import annotations

from collections.abc import Set
from urllib.parse import quote

from ._connection import Connection
from ._deadline import Deadline
from ._events import Event, EventStream, Reset
from .records import ExplainedJob

WAITING = frozenset({"PEND", "PSUSP"})
STARTED = frozenset({"RUN", "USUSP", "SSUSP", "UNKWN"})
ENDED = frozenset({"DONE", "EXIT"})


def job_path(job_id: str) -> str:
    return "jobs/" + quote(job_id, safe="")


def await_state(connection: Connection, job_id: str, states: Set[str], deadline: Deadline) -> ExplainedJob:
    def read() -> ExplainedJob:
        record: ExplainedJob = connection.get(job_path(job_id), deadline=deadline)
        return record

    def is_news(event: Event) -> bool:
        # An array has no event of its own when its first element starts.
        return event.state in states and (event.job_id == record["id"] or event.state in STARTED)

    record = read()
    if record["state"] in states:
        return record
    with EventStream(connection, deadline, job=record["id"]) as events:
        # The job is read again, since it may have changed before the stream began.
        while (record := read())["state"] not in states:
            next(event for event in events if isinstance(event, Reset) or is_news(event))
    return record
