"""From a host with only Python and a token, to real Slurm, through a crash of the gateway."""
import json
import os
import subprocess
import sys
import tempfile
import threading
import unittest
from pathlib import Path

from support.gateways import PATIENCE, ROOT, Gateway, GatewayTest, run

SANDBOX = ROOT / "deploy" / "slurm-sandbox"


class Slurm(GatewayTest):
    @classmethod
    def prepare(cls):
        check = subprocess.run([SANDBOX, "check"], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        if check.returncode != 0:
            raise unittest.SkipTest(check.stdout)
        slurm = cls.site.enter_context(tempfile.TemporaryDirectory())
        cls.site.callback(run, [SANDBOX, "down", slurm])
        run([SANDBOX, "up", slurm, "2", *(str(cls.site.reserve_port()) for _ in range(3))],
            env={"PATH": "/usr/bin:/bin", "SANDBOX_OWNER": str(os.getpid())})
        cls.north = Gateway(cls.site, "north")
        cls.north.replace("ferry.conf", r"^ADAPTER.*\nSLOTS.*", "ADAPTER = slurm")
        cls.north.environment["SLURM_CONF"] = f"{slurm}/slurm.conf"
        cls.east.use_tls()
        cls.east.send_jobs_to(cls.north)
        cls.north.start()

    def test_a_script_drives_an_array_through_a_crash(self):
        self.east.await_link(self.north)
        script = self.enter(subprocess.Popen(
            [sys.executable, "-B", Path(__file__).with_name("watch_an_array.py"), self.east.certificate, self.work],
            env={"FERRY_URL": self.east.url, "FERRY_TOKEN": self.east.token(), "PATH": str(self.work),
                 "PYTHONPATH": os.environ["PYTHONPATH"]},
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True))
        watchdog = threading.Timer(2 * PATIENCE, script.kill)
        watchdog.start()
        self.addCleanup(script.kill)
        self.addCleanup(watchdog.cancel)

        if "may be killed" not in script.stdout.readline():
            self.fail(script.stderr.read())
        self.east.crash()
        print(file=script.stdin, flush=True)
        # The gateway stays away until the script has been trying to cancel for some time.
        self.assertIn("Trying again", script.stderr.readline())
        self.east.start()
        printed, errors = script.communicate()
        self.assertEqual(script.returncode, 0, errors)

        report = json.loads(printed)
        self.assertLess(report["memory"][0], 100_000_000)
        self.assertGreater(report["memory"][1], 200_000_000)
        self.assertEqual(report["ends"], [["DONE", "north"], ["EXIT", "north"], ["DONE", "north"]])
        self.assertEqual(report["followed"], report["collected"])
        self.assertRegex(report["collected"][0], r"^Slurm job \d+\ngrown\nrésultat 1\n$")
        self.assertNotIn("résultat", report["collected"][1])
        self.assertRegex(report["collected"][2], r"^Slurm job \d+\ngrown\nrésultat 9\n$")
