"""The executor, on one gateway."""
import concurrent.futures
import dataclasses
import functools
import os
import signal
import subprocess
import sys
import threading
import time

import ferry
from support.gateways import PATIENCE, GatewayTest, run, wait_until
from support.relay import Relay, first


@dataclasses.dataclass
class Point:
    x: int

    def doubled(self):
        return Point(2 * self.x)

    @functools.cached_property
    def square(self):
        return self.x ** 2


@functools.singledispatch
def total(number):
    return number


@total.register(list)
def total_of_list(items):
    return sum(map(total, items))


class Picky(Exception):
    def __init__(self, one, other):
        super().__init__(f"{one} and {other}")


@functools.lru_cache(maxsize=None)
def fibonacci(n):
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


def throw(make, *arguments):
    raise make(*arguments)


def wait_for(path):
    while not os.path.exists(path):
        time.sleep(0.02)
    return "released"


def shout(size):
    subprocess.Popen(["timeout", "5", "sh", "-c", "for n in $(seq 5000); do printf noise; done"])
    sys.stdout.buffer.write(bytes(range(256)) * 2000)
    sys.stdout.close()
    return os.urandom(size) + b"end"


class Calls(GatewayTest):
    @classmethod
    def prepare(cls):
        cls.east.set_parameters("MAX_JOB_ARRAY_SIZE = 4")

    def setUp(self):
        self.executor = self.make()

    def make(self, client=None, **fields):
        executor = self.enter(ferry.Executor(client or self.client, cwd=self.work, **fields))
        self.addCleanup(executor.shutdown, cancel_futures=True)
        return executor

    def failure(self, function, *arguments):
        return self.executor.submit(function, *arguments).exception(PATIENCE)

    def test_map_keeps_to_the_largest_array_and_to_the_order(self):
        results = self.make(name="powers").map(pow, range(11), [2] * 99, chunksize=2, timeout=PATIENCE)
        self.assertEqual(list(results), [n * n for n in range(11)])
        self.assertEqual([job["array"]["indexes"] for job in self.client.jobs(name="powers")], ["1-3", "1-3"])
        self.assertEqual(list(self.executor.map(abs, [])), [])

    def test_own_classes_and_cached_functions_travel_and_stay_the_same(self):
        method = Point.doubled
        future = self.executor.submit(lambda point, *, fn: (point.doubled(), fibonacci(fn)), Point(2), fn=80)
        self.assertEqual(future.result(PATIENCE), (Point(4), 23416728348467685))
        self.assertIs(Point.doubled, method)

    def test_an_exception_comes_with_its_traceback(self):
        error = self.failure(throw, KeyError, "naïve <key>")
        self.assertEqual((type(error), error.args), (KeyError, ("naïve <key>",)))
        self.assertRegex(str(error.__cause__), r"(?s)In job \d+\[1\].*test_executor.py.*in throw")
        self.assertEqual(self.failure(sys.exit, 4).code, 4)

    def test_what_cannot_be_pickled_fails_only_its_future(self):
        self.assertRegex(repr(self.failure(id, threading.Lock())), "TypeError.*pickle")
        self.assertRegex(repr(self.failure(lambda: threading.Lock())), "TypeError.*pickle")
        self.assertRegex(repr(self.failure(throw, Picky, 1, 2)), "RemoteError.*Picky: 1 and 2")
        self.assertRegex(repr(self.failure(lambda: throw(ValueError, threading.Lock()))), "RemoteError.*ValueError")

    def test_printing_does_not_harm_the_result(self):
        result = self.executor.submit(shout, 600_000).result(PATIENCE)
        self.assertEqual((len(result), result[-3:]), (600_003, b"end"))

    def test_a_job_that_dies_fails_its_future(self):
        error = self.failure(lambda: (print("last words", flush=True), os.kill(os.getpid(), signal.SIGKILL)))
        self.assertIsInstance(error, ferry.JobFailed)
        self.assertRegex(str(error), "(?s)exit code 137.*last words")

    def test_a_running_call_is_not_cancelled_but_its_job_can_be_killed(self):
        future = self.executor.submit(wait_for, self.path())
        wait_until(future.running)
        self.assertFalse(future.cancel())
        future.job.cancel()
        self.assertIsInstance(future.exception(PATIENCE), ferry.JobFailed)

    def test_cancelling_kills_the_waiting_jobs(self):
        executor = self.make(hold=True)
        futures = [executor.submit(abs, n) for n in range(3)]
        wait_until(lambda: all(future.job for future in futures))
        self.assertTrue(futures[0].cancel())
        self.assertEqual(concurrent.futures.wait(futures[:1], PATIENCE).done, {futures[0]})
        executor.shutdown(cancel_futures=True)
        self.assertEqual([(one.cancelled(), one.job.read()["state"]) for one in futures], [(True, "EXIT")] * 3)
        self.assertRaises(RuntimeError, executor.submit, abs, 1)

    def test_a_map_that_times_out_kills_the_rest(self):
        with self.make(hold=True, name="late") as executor:
            results = executor.map(abs, range(3), timeout=0.01)
            array = wait_until(lambda: list(self.client.jobs(name="late")))[0]
            self.assertRaises(concurrent.futures.TimeoutError, next, results)
        self.assertEqual(self.client.job(array["id"]).read()["array"]["exited"], 3)

    def test_an_array_that_is_killed_from_outside_fails_its_futures(self):
        with self.make(hold=True, name="doomed") as executor:
            results = executor.map(abs, range(3), timeout=PATIENCE)
            self.east.shell("bkill " + wait_until(lambda: list(self.client.jobs(name="doomed")))[0]["id"])
            self.assertRaisesRegex(ferry.JobFailed, "before it started", next, results)

    def test_a_refusal_is_the_futures_exception(self):
        self.assertRaisesRegex(ferry.Refused, "nowhere", list, self.make(queue="nowhere").map(abs, range(9)))
        self.assertRaisesRegex(TypeError, "output", self.make, output="file")

    def test_another_python_is_named_in_the_error(self):
        other = self.path("python")
        other.write_text(f"#!/bin/sh\nstart=$2; shift 2\n"
                         f"exec {sys.executable} -c \"import sys; sys.version_info = (3, 1)\n$start\" \"$@\"\n")
        other.chmod(0o755)
        for python, words in (str(other), r"needs cpython 3\.\d+, but .* is cpython 3\.1\."), ("absent", "none of"):
            self.assertRaisesRegex(ferry.JobFailed, words, self.make(python=python).submit(abs, 1).result, PATIENCE)

    def test_setup_runs_first(self):
        executor = self.make(setup="export GREETING=hello", python=sys.executable)
        self.assertEqual(executor.submit(os.getenv, "GREETING").result(PATIENCE), "hello")

    def test_a_job_that_ends_before_its_submission_is_answered_runs_once(self):
        def loses_reply(request):
            if b"POST" in request and relay.count(b"POST"):
                wait_until(lambda: list(self.client.jobs(name="early", state="DONE")))
            return lose_first(request)

        lose_first = first(1, b"POST")
        relay = self.enter(Relay(self.east.port, loses_reply))
        self.assertEqual(self.make(self.east.client(relay.url), name="early").submit(abs, -1).result(PATIENCE), 1)
        self.assertEqual((len(list(self.client.jobs(name="early"))), relay.count(b"/events")), (1, 1))

    def test_a_long_outage_fails_the_futures_and_the_executor_recovers(self):
        relay = self.enter(Relay(self.east.port))
        executor = self.make(self.east.client(relay.url, retry_seconds=0.1))
        self.addCleanup(self.path().touch)
        future = executor.submit(wait_for, self.path())
        wait_until(future.running)
        relay.refusing = True
        relay.cut()
        self.assertIsInstance(future.exception(PATIENCE), ferry.Unavailable)
        relay.refusing = False
        self.assertEqual(executor.submit(abs, -2).result(PATIENCE), 2)

    def test_a_dataclass_keeps_its_fields_on_the_way_there_and_back(self):
        def made_there():
            return dataclasses.make_dataclass("There", [("y", int)])(4)

        with ferry.Executor(self.client) as executor:
            self.assertEqual(executor.submit(dataclasses.asdict, Point(3)).result(), {"x": 3})
            self.assertEqual(executor.submit(dataclasses.replace, Point(3), x=5).result(), Point(5))
            self.assertEqual(dataclasses.asdict(executor.submit(made_there).result()), {"y": 4})
            self.assertIs(executor.submit(lambda one: one, dataclasses.MISSING).result(), dataclasses.MISSING)

    def test_cached_properties_and_single_dispatch_travel(self):
        with ferry.Executor(self.client) as executor:
            self.assertEqual(executor.submit(lambda point: point.square, Point(3)).result(), 9)
            self.assertEqual(executor.submit(total, [1, [2, 3]]).result(), 6)

    def test_an_interrupt_in_a_with_block_kills_the_jobs(self):
        with self.assertRaises(KeyboardInterrupt), ferry.Executor(self.client) as executor:
            futures = [executor.submit(time.sleep, 600) for _ in range(2)]
            wait_until(lambda: futures[0].running() and futures[1].job)
            raise KeyboardInterrupt
        self.assertEqual([future.job.wait(PATIENCE)["state"] for future in futures], ["EXIT", "EXIT"])

    def test_a_program_waits_for_its_futures(self):
        program = "import ferry; ferry.Executor().submit(abs, -7).add_done_callback(lambda done: print(done.result()))"
        variables = {**self.east.environment, "PYTHONPATH": os.environ["PYTHONPATH"]}
        self.assertEqual(run([sys.executable, "-B", "-c", program], env=variables), "7\n")
