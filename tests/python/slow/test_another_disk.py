"""The executor, with a peer that sees neither the user's files nor any Python package."""
import hashlib
import importlib
import os
import sys
import time
from importlib.util import find_spec

import ferry
from support.gateways import PATIENCE, Gateway, GatewayTest

MODELS = """
import os
from science import constants

class TooHot(Exception):
    pass

def energy(mass):
    if mass < 0:
        raise TooHot(mass)
    return mass * constants.C ** 2, os.environ["LSB_EXEC_CLUSTER"]
"""


class AnotherDisk(GatewayTest):
    @classmethod
    def prepare(cls):
        cls.west = Gateway(cls.site, "west", slots=8)
        cls.east.send_jobs_to(cls.west)
        cls.west.start_without(cls.work, cls.east.folder)
        # With -S, Python finds no installed package.
        cls.python = cls.site.folder / "bare-python"
        cls.python.write_text(f'#!/bin/sh\nexec {sys.executable} -S "$@"\n')
        cls.python.chmod(0o755)

        # The two modules import each other, and their package has no __init__.py.
        (cls.work / "science").mkdir()
        (cls.work / "science" / "constants.py").write_text("import science.models\nC = 299_792_458\n")
        (cls.work / "science" / "models.py").write_text(MODELS)
        sys.path.append(str(cls.work))
        cls.addClassCleanup(sys.path.remove, str(cls.work))
        cls.models = importlib.import_module("science.models")

    def setUp(self):
        self.east.await_link(self.west)
        self.executor = self.enter(ferry.Executor(self.client, clusters="west", cwd=self.work, python=str(self.python)))
        self.addCleanup(self.executor.shutdown, cancel_futures=True)

    def test_the_peer_has_neither_the_files_nor_the_packages(self):
        def look(path):
            return os.path.exists(path), [find_spec(name) for name in ("ferry", "httpx", "science")]

        self.assertEqual(self.executor.submit(look, self.models.__file__).result(PATIENCE), (False, [None] * 3))

    def test_map_returns_a_thousand_right_results(self):
        start = time.monotonic()
        results = list(self.executor.map(self.models.energy, range(1000), timeout=10 * PATIENCE))
        print(f"1,000 jobs took {time.monotonic() - start:.1f} s", end=" ", file=sys.stderr)
        self.assertEqual(results, [(mass * 299_792_458 ** 2, "west") for mass in range(1000)])

    def test_an_exception_of_the_users_own_comes_back(self):
        results = self.executor.map(self.models.energy, [0, -5, 1], timeout=PATIENCE)
        self.assertEqual(next(results), (0, "west"))
        with self.assertRaises(self.models.TooHot) as caught:
            next(results)
        self.assertEqual(caught.exception.args, (-5,))
        self.assertRegex(str(caught.exception.__cause__), r'science/models.py", line 10, in energy')

    def test_map_carries_on_through_a_crash_of_the_gateway(self):
        results = self.executor.map(abs, range(-40, 0), timeout=PATIENCE)
        self.assertEqual(next(results), 40)
        self.east.crash()
        self.east.start()
        self.assertEqual(list(results), list(range(39, 0, -1)))

    def test_large_arguments_are_split_into_arrays_up_to_the_bound(self):
        def mirror(data):
            return data[::-1]

        items = [os.urandom(size) for size in [300_000] * 4 + [11 * 2**20]]
        results = self.executor.map(mirror, items, timeout=PATIENCE)
        self.assertEqual([hashlib.sha256(data).digest() for data in results],
                         [hashlib.sha256(data[::-1]).digest() for data in items])
        self.assertEqual([job["array"]["done"] + job["array"]["running"] for job in self.client.jobs(name="mirror")],
                         [2, 2, 1])
        with self.assertRaisesRegex(ferry.BadRequest, "Pass large data in files"):
            self.executor.submit(len, os.urandom(13 * 2**20)).result(PATIENCE)


class FewPendingJobs(GatewayTest):
    @classmethod
    def prepare(cls):
        cls.east.set_parameters("MAX_PEND_JOBS = 10", "SUB_TRY_INTERVAL = 1")

    def test_map_waits_for_room(self):
        with ferry.Executor(self.east.client(retry_seconds=0), array_limit=1) as executor:
            self.assertEqual(list(executor.map(abs, range(-30, 0), timeout=PATIENCE)), list(range(30, 0, -1)))
