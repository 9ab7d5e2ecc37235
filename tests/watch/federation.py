"""The federation of `ferry demo`, for tests that watch it from outside."""
import os
import re
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PROGRAMS = ROOT / "build" / "bin"


def wait_until(holds, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := holds()):
        if time.monotonic() > deadline:
            raise TimeoutError("the condition never held")
        time.sleep(0.1)
    return found


class DemoTest(unittest.TestCase):
    """Each test has a demo of its own, with east's status page at `self.url`."""

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        demo = self.start(PROGRAMS / "ferry", "demo", "--dir", self.folder / "demo", stdout=subprocess.PIPE)
        pages = (re.search(r"status page is at (\S+)", line) for line in demo.stdout)
        self.url = next(filter(None, pages))[1]

    def start(self, *words, **options):
        process = self.enterContext(subprocess.Popen(words, text=True, **options))
        self.addCleanup(process.terminate)
        return process

    def shell(self, line, cluster="east"):
        demo = self.folder / "demo"
        environment = {"PATH": f"{PROGRAMS}:{os.defpath}", "FERRY_ENVDIR": str(demo / cluster)}
        return subprocess.check_output(line, shell=True, cwd=demo, env=environment, text=True)

    def cut_link_to(self, peer):
        self.shell(f"sed -i '/^Begin Peer/,$d' {peer}/ferry.conf && badmin reconfig", peer)
