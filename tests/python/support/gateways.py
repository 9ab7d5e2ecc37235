"""Real gateways on loopback, in a temporary folder."""
import contextlib
import getpass
import os
import re
import shlex
import socket
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

import ferry

ROOT = Path(__file__).resolve().parents[3]
PROGRAMS = Path(os.environ.get("FERRY_PROGRAMS", ROOT / "build" / "bin"))
PATIENCE = 120


def wait_until(holds):
    deadline = time.monotonic() + PATIENCE
    while not (found := holds()):
        if time.monotonic() > deadline:
            raise AssertionError("the condition never held")
        time.sleep(0.02)
    return found


def run(words, **options):
    outcome = subprocess.run(words, **{"capture_output": True, "text": True, "timeout": PATIENCE, **options})
    if outcome.returncode != 0:
        raise AssertionError(f"{words} exited with {outcome.returncode}:\n{outcome.stdout}{outcome.stderr}")
    return outcome.stdout


def section(name, *lines):
    return "\n".join([f"Begin {name}", *lines, f"End {name}\n"])


def until_exists(path):
    """A line of shell that holds a job until the test lets it go on."""
    return f"until [ -e {shlex.quote(str(path))} ]; do sleep 0.02; done"


class Site(contextlib.ExitStack):
    """A folder, with all that runs in it."""

    def __init__(self):
        super().__init__()
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="ferry-"))).resolve()
        self.work = self.folder / "work"
        self.work.mkdir()

    def reserve_port(self):
        # While this socket is bound, the kernel gives the port to nobody who does not ask for it by number.
        holder = self.enter_context(socket.socket())
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        return holder.getsockname()[1]


class Gateway:
    def __init__(self, site, name="east", slots=4, folder=None):
        self.site, self.name, self.folder = site, name, site.folder / (folder or name)
        self.environment = {"PATH": f"{PROGRAMS}:/usr/bin:/bin", "FERRY_ENVDIR": str(self.folder), "LSB_NTRIES": "30"}
        self.port = site.reserve_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.certificate = self.process = None
        self.shell(f"ferry init {self.folder} --cluster {name} --listen 127.0.0.1:{site.reserve_port()} "
                   f"--slots {slots}")
        self.configure(f"HTTP = 127.0.0.1:{self.port}")
        self.append("lsf.conf", "LSF_ROOT_USER=Y\n")
        site.callback(self.stop)

    def shell(self, line):
        return run(line, shell=True, cwd=self.site.work, env=self.environment)

    def append(self, file, text):
        with open(self.folder / file, "a") as opened:
            opened.write(text)

    def replace(self, file, pattern, text):
        path = self.folder / file
        path.write_text(re.sub(pattern, text, path.read_text(), count=1, flags=re.M))

    def configure(self, line):
        self.replace("ferry.conf", "^End Gateway", f"{line}\nEnd Gateway")

    def set_parameters(self, *lines):
        (self.folder / "lsb.params").write_text(section("Parameters", *lines))

    def use_tls(self):
        self.certificate, key = self.folder / "certificate.pem", self.folder / "key.pem"
        self.shell("openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=gateway "
                   f"-addext subjectAltName=IP:127.0.0.1 -keyout {key} -out {self.certificate}")
        self.configure(f"HTTP_CERT = {self.certificate}\nHTTP_KEY = {key}")
        self.url = f"https://127.0.0.1:{self.port}"

    def send_jobs_to(self, peer, *lines):
        for one, other in (self, peer), (peer, self):
            # `all` leaves out root.
            one.append("ferry.conf", re.sub("(?m)^USERS.*", rf"\g<0> {getpass.getuser()}", other.shell("ferry card")))
        self.replace("lsb.queues", "^End Queue", "\n".join([f"SNDJOBS_TO = normal@{peer.name}", *lines, "End Queue"]))
        peer.replace("lsb.queues", "^End Queue", f"RCVJOBS_FROM = {self.name}\nEnd Queue")

    def await_link(self, peer):
        wait_until(lambda: re.search(rf"(?m) {peer.name} +ok *$", self.shell("bclusters")))

    def start(self, line="exec ferryd"):
        log = self.folder / "log"
        with open(log, "w") as file:
            self.process = subprocess.Popen(line, shell=True, cwd=self.site.folder, env=self.environment, stderr=file)
        wait_until(lambda: " ready" in log.read_text() or self.process.poll() is not None)
        assert self.process.poll() is None, log.read_text()
        return self

    def start_without(self, *folders):
        """Starts it with empty disks of its own in place of these folders."""
        mounts = "".join(f"mount -t tmpfs none {folder} && " for folder in folders)
        if os.geteuid() == 0:
            return self.start(f"exec unshare -m sh -c '{mounts} exec ferryd'")
        # An ordinary user mounts as the root of a user namespace, which a second one maps back to the user.
        as_user = f"unshare --map-user={os.geteuid()} --map-group={os.getegid()}"
        return self.start(f"exec unshare -rm sh -c '{mounts} exec {as_user} ferryd'")

    def crash(self):
        self.process.kill()
        self.process.wait()

    def stop(self):
        if self.process is None:
            return
        if self.process.poll() is not None:
            self.start()
        try:
            # Jobs outlive their gateway.
            wait_until(lambda: not self.shell("bkill -s KILL 0 >&2; bjobs -r; bjobs -s; true"))
        finally:
            self.process.terminate()
            self.process.wait()

    def token(self, options=""):
        return self.shell(f"ferry token create {options}").strip()

    def client(self, url=None, token=None, **options):
        client = ferry.Client(url or self.url, token or self.token(), self.certificate or True, **options)
        return self.site.enter_context(client)


class GatewayTest(unittest.TestCase):
    """The tests of a class share the gateway `east`."""

    @classmethod
    def setUpClass(cls):
        cls.site = Site()
        cls.addClassCleanup(cls.site.close)
        cls.work = cls.site.work
        cls.east = Gateway(cls.site)
        cls.prepare()
        cls.east.start()
        cls.client = cls.east.client()

    @classmethod
    def prepare(cls):
        """Runs before `east` starts."""

    def enter(self, manager):
        stack = contextlib.ExitStack()
        self.addCleanup(stack.close)
        return stack.enter_context(manager)

    def path(self, name="go"):
        """A path that no other test uses."""
        return self.work / f"{self._testMethodName}.{name}"
