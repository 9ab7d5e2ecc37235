"""Follows an executor's jobs on one stream of events, and settles their futures."""
from __future__ import annotations

import contextlib
import queue
import threading
from collections.abc import Callable, Iterator, Sequence

from ._client import Client
from ._connection import log
from ._deadline import Deadline
from ._errors import Conflict, FerryError, JobFailed, NotFound, OutputGone
from ._events import Event, Reset
from ._future import Call
from ._job import Job
from ._output import OutputReader
from ._results import find_outcome, unpack
from ._waiting import ENDED, STARTED

# The gateway serves this many of a user's requests at a time.
_WORKERS = 4

_Step = Callable[[Call, Job], None]


def start_thread(work: Callable[[], None]) -> threading.Thread:
    # Python would wait for any other thread before it runs the exit handler that ends this one.
    thread = threading.Thread(target=work, name="ferry-executor", daemon=True)
    thread.start()
    return thread


class Tracker:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._events = client.events()
        self._changed = threading.Condition()
        # A call stays here until its future is settled, or its cancelled job is killed.
        self._arrays: dict[str, dict[str, Call]] = {}
        self._early: dict[str, Event | Reset] | None = None
        self._closing = False
        self._steps: queue.SimpleQueue[tuple[_Step, Call, Job] | None] = queue.SimpleQueue()
        self._workers = [start_thread(self._work) for _ in range(_WORKERS)]
        start_thread(self._watch)

    def has_jobs(self) -> bool:
        return bool(self._arrays)

    @contextlib.contextmanager
    def submitting(self) -> Iterator[None]:
        """Keeps events meanwhile, since a job's can arrive before the reply that gives its id."""
        with self._changed:
            self._early = {}
        try:
            yield
        finally:
            with self._changed:
                early, self._early = self._early, None
                for event in early.values():
                    self._take(event)

    def add(self, array: Job, calls: Sequence[Call]) -> None:
        with self._changed:
            for index, call in enumerate(calls, 1):
                job = call.future.job = array.element(index)
                self._arrays.setdefault(array.id, {})[job.id] = call
            self._changed.notify_all()
        for index, call in enumerate(calls, 1):
            self._release_when_done(call, array.element(index))

    def finish(self) -> None:
        """Waits for all calls, and ends the threads."""
        with self._changed:
            self._changed.wait_for(lambda: not self._arrays)
            self._closing = True
            self._changed.notify_all()
        self._events.close()
        for _ in self._workers:
            self._steps.put(None)
        for worker in self._workers:
            worker.join()

    def _release_when_done(self, call: Call, job: Job) -> None:
        call.future.add_done_callback(
            lambda future: self._steps.put((self._kill, call, job)) if future.cancelled() else self._forget(job))

    def _forget(self, job: Job) -> None:
        array = _array_of(job.id)
        with self._changed:
            self._arrays.get(array, {}).pop(job.id, None)
            if not self._arrays.get(array):
                self._arrays.pop(array, None)
                self._changed.notify_all()

    def _calls(self) -> list[Call]:
        with self._changed:
            return [call for calls in self._arrays.values() for call in calls.values()]

    def _watch(self) -> None:
        while not self._closing:
            try:
                for event in self._events:
                    with self._changed:
                        self._take(event)
            except Exception as error:
                for call in self._calls():
                    call.fail(error)
                # The stream resumes where it stopped, once there is a job to follow again.
                with self._changed:
                    self._changed.wait_for(lambda: self._closing or any(not one.future.done() for one in self._calls()))

    def _take(self, event: Event | Reset) -> None:
        if self._early is not None:
            self._early["" if isinstance(event, Reset) else event.job_id] = event
        if isinstance(event, Reset):
            for one in self._calls():
                self._plan(self._look_up, one)
        elif call := self._arrays.get(_array_of(event.job_id), {}).get(event.job_id):
            if event.state in ENDED:
                self._plan(self._collect, call)
            elif event.state in STARTED:
                call.start()

    def _plan(self, step: _Step, call: Call) -> None:
        assert call.future.job is not None
        self._steps.put((step, call, call.future.job))

    def _work(self) -> None:
        for step, call, job in iter(self._steps.get, None):
            try:
                if step == self._kill or not call.future.done():
                    step(call, job)
            except NotFound:
                call.fail(JobFailed(f"Job {job} is lost: the gateway no longer knows it", job.id))
            except BaseException as error:
                # Unpickling can raise anything, and the future must not stay pending.
                call.fail(error)
            # An idle thread would otherwise keep the last result alive.
            del call

    def _kill(self, call: Call, job: Job) -> None:
        with self._changed:
            calls = self._arrays.get(_array_of(job.id), {})
            if job.id not in calls:
                return
            # One request does for all, if nobody waits for any element of the array.
            whole = all(one.future.cancelled() for one in calls.values())
            killed = [self._client.job(element) for element in calls] if whole else [job]
        try:
            (self._client.job(_array_of(job.id)) if whole else job).cancel()
        except (Conflict, NotFound):
            pass
        except FerryError as error:
            log.warning("The future of job %s is cancelled, but the job may still run: %s", job, error)
        finally:
            for element in killed:
                self._forget(element)

    def _look_up(self, call: Call, job: Job) -> None:
        state = job.read()["state"]
        if state in ENDED:
            self._collect(call, job)
        elif state in STARTED:
            call.start()

    def _collect(self, call: Call, job: Job) -> None:
        try:
            output = OutputReader(self._client._connection, job.id, "stdout", Deadline()).read()
            outcome, printed = find_outcome(output, call.mark)
            note = f" Its output ends with:\n{printed}" if printed else ""
        except OutputGone as error:
            outcome, note = None, f" {error}"
        except Conflict:
            # The job has been requeued, so it will end again.
            return
        if outcome is not None:
            return call.settle(*unpack(outcome, call.classes, job.id))
        record = job.read()
        if record["state"] in ENDED:
            code = record["exit_code"]
            facts = [record["state"], record["cluster"] and f"at {record['cluster']}",
                     code is not None and f"exit code {code}", record.get("end_reason")]
            summary = ", ".join(fact for fact in facts if fact)
            call.fail(JobFailed(f"Job {job} left no result ({summary}).{note}", job.id, code))


def _array_of(element: str) -> str:
    return element.partition("[")[0]
