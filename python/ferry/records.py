"""The types of the dictionaries that a gateway returns. /api/v1/openapi.json explains each field.

Times are milliseconds since 1970. A newer gateway may add fields.
"""
from __future__ import annotations

from typing import Literal, TypedDict

State = Literal["PEND", "PSUSP", "RUN", "USUSP", "SSUSP", "UNKWN", "DONE", "EXIT"]


class Array(TypedDict):
    indexes: str | None
    limit: int | None
    pending: int
    held: int
    running: int
    suspended: int
    done: int
    exited: int


class Requested(TypedDict):
    run_limit_seconds: int | None
    cpu_limit_seconds: int | None
    memory_limit_bytes: int | None
    memory_limit_per_process: bool
    memory_bytes: int | None


class MemorySample(TypedDict):
    time: int
    memory_bytes: int


class _UseAlways(TypedDict):
    measured: int
    stale: bool
    cpu_seconds: float
    memory_bytes: int
    peak_memory_bytes: int
    processes: int


class Use(_UseAlways, total=False):
    history: list[MemorySample]


class Efficiency(TypedDict):
    run_seconds: float
    cpu_seconds: float
    peak_memory_bytes: int
    cpu: float | None
    memory: float | None
    run_limit: float | None


class Details(TypedDict):
    command: str
    cwd: str
    work_dir: str | None
    input: str | None
    output: str | None
    error: str | None
    depends: str | None
    resources: str | None


class _JobRecordAlways(TypedDict):
    id: str
    name: str
    user: str
    queue: str
    project: str
    state: State
    slots: int
    elements: str | None
    array: Array | None
    cluster: str | None
    submitted: int
    started: int | None
    ended: int | None
    stale_since: int | None
    exit_code: int | None


class JobRecord(_JobRecordAlways, total=False):
    group: str | None
    hosts: str | None
    end_reason: str | None
    requested: Requested
    use: Use | None
    efficiency: Efficiency | None
    details: Details | None


class Milestone(TypedDict):
    time: int
    local_time: str
    text: str


class Reason(TypedDict):
    cluster: str | None
    queue: str | None
    reason: str
    detail: str | None
    remedy: str | None
    source: str | None
    planned_start: int | None


class ExplainedJob(JobRecord):
    timeline: list[Milestone]
    reasons: list[Reason]
    why: str


class Cluster(TypedDict):
    name: str
    up: bool
    since: int | None
    drained: bool
    drained_there: bool
    problem: str | None
    release: str | None
    slots: int
    free_slots: int
    waiting: int
    running: int
    received: int
    outbox: int


class Tally(TypedDict):
    pending: int
    held: int
    running: int
    suspended: int


class Queue(TypedDict):
    name: str
    description: str | None
    priority: int
    default: bool
    open: bool
    active: bool
    max_slots: int | None
    max_slots_per_user: int | None
    slots: Tally
    users: str | None
    sends_to: str | None
    receives_from: str | None


class Limit(TypedDict):
    name: str
    keyword: str
    holder: str | None
    used: int
    max: int
    unit: str
    users: str | None
    queues: str | None
    projects: str | None
    clusters: str | None


class Caller(TypedDict):
    user: str
    read_only: bool
