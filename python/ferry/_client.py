"""The way in: submits jobs, finds them, and describes the federation."""
from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Union, cast

from ._connection import Connection
from ._deadline import Deadline
from ._endpoint import Verify
from ._events import EventStream
from ._job import Job, list_jobs
from .records import Caller, Cluster, JobRecord, Limit, Queue

Path = Union[str, "os.PathLike[str]"]


class Client:
    """A connection to one gateway. Threads may share it.

    `url` and `token` default to FERRY_URL and FERRY_TOKEN. With no URL, it uses the gateway of this host, which
    needs no token. `verify` may name a file of certificates to trust in place of the system's. While the gateway
    is away or busy, each request is repeated for `retry_seconds`.
    """

    def __init__(self, url: str | None = None, token: str | None = None, verify: Verify = True, *,
                 retry_seconds: float = 120) -> None:
        self._connection = Connection(url, token, verify, retry_seconds)

    def __repr__(self) -> str:
        return f"<ferry.Client of {self._connection.address}>"

    def close(self) -> None:
        self._connection.close()

    def __enter__(self) -> Client:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def submit(
        self,
        command: Sequence[Path] | None = None,
        *,
        script: str | None = None,
        cwd: Path | None = None,
        env: Mapping[str, str] | None = None,
        array: str | range | None = None,
        array_limit: int | None = None,
        hold: bool | None = None,
        portable: bool | None = None,
        name: str | None = None,
        queue: str | None = None,
        project: str | None = None,
        group: str | None = None,
        application: str | None = None,
        clusters: str | None = None,
        depends: str | None = None,
        tasks: int | None = None,
        resources: str | None = None,
        memory_bytes: int | None = None,
        gpu: str | None = None,
        memory_limit_bytes: int | None = None,
        run_limit_seconds: int | None = None,
        cpu_limit_seconds: int | None = None,
        input: Path | None = None,
        output: Path | None = None,
        error: Path | None = None,
        files: Sequence[str] | None = None,
        rerunnable: bool | None = None,
        options: Sequence[str] | None = None,
        key: str | None = None,
    ) -> Job:
        """Submits a program with its arguments, which no shell expands, or else a `script`.

        The keywords are the fields of the API's `Submission`, and paths are those of the gateway's host.
        Submissions with the same `key` make one job.
        """
        fields = {field: value for field, value in locals().items()
                  if value is not None and field not in ("self", "key")}
        if isinstance(array, range):
            if not array or array.step < 0:
                raise ValueError("array: Expected a range that rises and is not empty")
            fields["array"] = f"{array[0]}-{array[-1]}:{array.step}"
        reply = self._connection.act("POST", "jobs", fields, key)
        return Job(self._connection, reply["id"], reply["messages"])

    def job(self, id: str | int) -> Job:
        """Names a job, such as `12` or `"12[3]"`, without asking the gateway."""
        return Job(self._connection, id)

    def jobs(self, *, user: str | None = None, state: str | Sequence[str] | None = None, name: str | None = None,
             search: str | None = None, queue: str | None = None, project: str | None = None,
             group: str | None = None, history: bool = False, page_size: int = 500) -> Iterator[JobRecord]:
        """Yields the matching jobs of all users, or of `user`, and fetches them a page at a time."""
        states = state if state is None or isinstance(state, str) else ",".join(state)
        return list_jobs(self._connection, {
            "user": user, "state": states, "name": name, "search": search, "queue": queue, "project": project,
            "group": group, "history": history, "limit": page_size})

    def events(self, *, after: int | None = None, user: str | None = None, job: Job | str | int | None = None,
               timeout: float | None = None) -> EventStream:
        """Follows the caller's jobs, or those of `user` or `"all"`, or one `job`, from now or from `after`."""
        return EventStream(self._connection, Deadline(timeout, "The events were not all read"), after=after,
                           user=user, job=None if job is None else str(job))

    def clusters(self) -> list[Cluster]:
        """Returns the clusters, with the gateway's own first."""
        return cast("list[Cluster]", self._connection.get("clusters")["clusters"])

    def queues(self) -> list[Queue]:
        return cast("list[Queue]", self._connection.get("queues")["queues"])

    def limits(self) -> list[Limit]:
        return cast("list[Limit]", self._connection.get("limits")["limits"])

    def me(self) -> Caller:
        return cast(Caller, self._connection.get("me"))
