"""The status page over a real Slurm and over the scripted LSF."""
import os
import shutil
import subprocess

from browser import MARKUP, PageTest
from federation import ROOT, wait_until

SANDBOX = ROOT / "deploy" / "slurm-sandbox"


class BackEndCases:
    """East forwards to west, whose back end a subclass describes in `settings` and `environment`."""

    def start_both(self, **queue):
        self.east, self.west = self.gateway("east"), self.gateway("west")
        self.east.send_to(self.west)
        self.west.set_queue(RCVJOBS_FROM="east", **queue)
        self.west.set(SLOTS=None, BACKEND_POLL=1, BACKEND_TIMEOUT=5, **self.settings)
        self.west.environment.update(self.environment)
        self.start(self.east, self.west)
        wait_until(lambda: self.east.report("status")["clusters"][1]["free_slots"] > 0)

    def test_a_back_end_that_is_down_shows_at_both_gateways(self):
        self.start_both()
        self.open(self.east.url)
        self.wait_for("#map li", "west up")
        self.stop_back_end()
        self.wait_for("#map li", "west hindered")
        job = self.east.submit("-clusters", "west", "echo secret")
        self.wait_for("#links", "1 hindered")
        self.assertRegex(self.text("#problems"), f"west: .*{self.down_words}")
        self.wait_for("#waits", "down")
        self.photograph(f"{self.settings['ADAPTER']}-down")
        self.open_job(job)
        self.assertRegex(self.text("#why"), self.down_words)
        self.assertNotIn("secret", self.whole_page())
        self.open(self.west.url)
        self.assertIn("west hindered", self.text("#map > .box"))
        self.assertRegex(self.text("#problems"), f"west: .*{self.down_words}")
        self.revive_back_end()
        self.wait_for("#map > .box", "west up")
        self.assertEqual(self.text("#problems"), "")

    def test_a_quoted_error_carries_no_command(self):
        self.start_both(**self.refused_queue)
        self.assert_refused_with_no_command(self.refusal_words)

    def assert_refused_with_no_command(self, words):
        (self.work / "script").write_text("#!/bin/sh\necho secret-script\n")
        self.east.shell("SECRET=secret-variable bsub -clusters west < script")
        self.east.submit("-clusters", "west", f"echo secret-command '{MARKUP}'")
        self.open(self.east.url)
        for job in ["1", "2"]:
            self.open_job(job)
            self.wait_for("#why", words)
            self.assertNotIn("secret", self.whole_page())
            self.photograph(f"{self.settings['ADAPTER']}-error")
            self.close_job()


class OverSlurm(BackEndCases, PageTest):
    down_words = "Slurm|slurm"
    refused_queue = {"BACKEND_OPTIONS": "--constraint=missing"}
    refusal_words = "Invalid feature specification"

    def setUp(self):
        check = subprocess.run([SANDBOX, "check"], capture_output=True, text=True)
        if check.returncode != 0:
            self.skipTest(check.stderr)
        super().setUp()
        self.sandbox("up", "2", str(self.reserve_port()), str(self.reserve_port()))
        self.addCleanup(self.sandbox, "down")
        self.settings = {"ADAPTER": "slurm"}
        self.environment = {"SLURM_CONF": str(self.folder / "slurm" / "slurm.conf")}

    def sandbox(self, command, *words):
        subprocess.run([SANDBOX, command, self.folder / "slurm", *words], check=True,
                       env={**os.environ, "SANDBOX_OWNER": str(os.getpid())})

    def stop_back_end(self):
        self.sandbox("kill-controller")

    def revive_back_end(self):
        self.sandbox("revive")


class OverLsf(BackEndCases, PageTest):
    down_words = "Connection refused by server"
    refused_queue = {"BACKEND_QUEUE": "missing"}
    refusal_words = "missing: No such queue"

    def setUp(self):
        super().setUp()
        lsf = self.folder / "lsf"
        shutil.copytree(ROOT / "tests" / "support" / "scripted_lsf", lsf / "bin")
        for folder in ["jobs", "faults", "reservations"]:
            (lsf / "state" / folder).mkdir(parents=True)
        (lsf / "state" / "next_id").write_text("101")
        (lsf / "lsf.conf").write_text("LSF_UNIT_FOR_LIMITS=MB\n")
        self.fault = lsf / "state" / "faults" / "down"
        self.settings = {"ADAPTER": "lsf", "BACKEND_BINDIR": lsf / "bin", "BACKEND_ENVDIR": lsf}
        self.environment = {}

    def test_an_error_that_quotes_all_that_bsub_was_given_carries_no_command(self):
        (self.folder / "lsf" / "bin" / "bsub").write_text(
            "#!/bin/sh\necho Refused: $SECRET $(cat) \"$@\". Job not submitted. >&2\nexit 255\n")
        self.start_both()
        self.assert_refused_with_no_command("Refused: #!")

    def stop_back_end(self):
        self.fault.touch()

    def revive_back_end(self):
        self.fault.unlink()
