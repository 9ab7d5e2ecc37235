"""Real gateways, for tests that watch them from outside: those of `ferry demo`, or a test's own."""
import json
import os
import re
import shlex
import signal
import socket
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PROGRAMS = ROOT / "build" / "bin"
ACCOUNTS = {"ann": 61001, "bob": 61002, "cat": 61003}
# A job that runs until the test removes the file.
BUSY = "while [ -e busy ]; do sleep 0.2; done"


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


def section(kind, **keys):
    return f"Begin {kind}\n" + "".join(f"{key} = {value}\n" for key, value in keys.items()) + f"End {kind}\n"


class Gateway:
    """One cluster, with its configuration in `self.folder` and its status page at `self.url`."""

    def __init__(self, test, name, slots):
        self.test, self.name, self.folder, self.process = test, name, test.folder / name, None
        self.port = test.reserve_port()
        self.url = f"http://127.0.0.1:{self.port}/"
        self.environment = {"PATH": f"{test.programs}:{os.defpath}", "FERRY_ENVDIR": str(self.folder)}
        self.shell(f"ferry init {self.folder} --cluster {name} --listen 127.0.0.1:{test.reserve_port()} "
                   f"--slots {slots}")
        self.set(HTTP=f"127.0.0.1:{self.port}")
        self.append("lsf.conf", "LSF_ROOT_USER=Y\n")

    def append(self, file, text):
        with open(self.folder / file, "a") as opened:
            opened.write(text)

    def set(self, **keys):
        """Sets keys of the Gateway section. None removes one."""
        file = self.folder / "ferry.conf"
        for key, value in keys.items():
            text = re.sub(rf"(?m)^{key} .*\n", "", file.read_text())
            file.write_text(text if value is None else text.replace("End Gateway", f"{key} = {value}\nEnd Gateway"))

    def set_queue(self, **keys):
        (self.folder / "lsb.queues").write_text(section("Queue", QUEUE_NAME="normal", **keys))

    def send_to(self, *peers):
        self.set_queue(SNDJOBS_TO=" ".join(f"normal@{peer.name}" for peer in peers))
        for peer in peers:
            peer.set_queue(RCVJOBS_FROM=self.name)
            for one, other in [(self, peer), (peer, self)]:
                one.append("ferry.conf", other.shell('ferry card | sed "s/^USERS.*/& $(id -un)/"'))

    def start(self):
        log = self.folder / "stderr"
        with open(log, "w") as errors:
            self.process = subprocess.Popen([*self.test.within, self.test.programs / "ferryd"], env=self.environment,
                                            cwd=self.test.work, stdin=subprocess.DEVNULL, stderr=errors)
        wait_until(lambda: " ready" in log.read_text() or self.process.poll() is not None)
        self.test.assertIsNone(self.process.poll(), log.read_text())

    def kill(self):
        self.process.kill()
        self.process.wait()

    def close(self):
        """Jobs outlive their gateway, so it is brought back if need be, to end them."""
        if self.process is None:
            return
        if self.process.poll() is not None:
            self.start()
        self.process.send_signal(signal.SIGCONT)
        try:
            wait_until(lambda: not self.shell(
                f"bkill -u all -s KILL 0 >/dev/null 2>&1; bjobs -u all -r -s -noheader -o 'stat forward_cluster' "
                f"2>/dev/null | grep -E '^(RUN|USUSP|SSUSP) (-|{self.name})$' || true"))
        finally:
            self.kill()

    def shell(self, line, user=None):
        become = ["setpriv", f"--reuid={ACCOUNTS[user]}", "--regid=61000", "--clear-groups"] if user else []
        done = subprocess.run([*self.test.within, *become, "sh", "-c", line], cwd=self.test.work, env=self.environment,
                              stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace")
        self.test.assertEqual(done.returncode, 0, f"{line}: {done.stdout}{done.stderr}")
        return done.stdout

    def submit(self, *words, user=None):
        return re.search(r"Job <(\d+)>", self.shell(shlex.join(["bsub", *words]), user))[1]

    def token(self, options="", user=None):
        return self.shell(f"ferry token create {options}", user).strip()

    def report(self, command):
        return json.loads(self.shell(f"ferry {command} --json"))

    def states(self, jobs=""):
        return self.shell(f"bjobs -u all -noheader -o stat {shlex.quote(jobs) if jobs else ''} 2>/dev/null").split()

    def await_states(self, jobs, *states):
        wait_until(lambda: sorted(self.states(jobs)) == sorted(states))


class FederationTest(unittest.TestCase):
    """Each test makes the gateways that it needs. Commands and jobs run in `self.work`."""

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
        self.folder.chmod(0o755)
        self.work = self.folder / "work"
        self.work.mkdir()
        self.work.chmod(0o777)
        self.programs, self.within = PROGRAMS, []
        (self.work / "busy").touch()

    def reserve_port(self):
        """The socket stays bound and never listens, so only a server that is told the port gets it."""
        holder = self.enterContext(socket.socket())
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        return holder.getsockname()[1]

    def make_accounts(self):
        """From now on, gateways and commands run in mount namespaces that have ACCOUNTS, all in the group lab."""
        if os.geteuid() != 0:
            self.skipTest("accounts of its own need root")
        users = "".join(f"{name}:x:{uid}:61000::{self.work}:/bin/sh\n" for name, uid in ACCOUNTS.items())
        (self.folder / "passwd").write_text(f"root:x:0:0::{self.work}:/bin/sh\n{users}")
        (self.folder / "group").write_text(f"root:x:0:\nlab:x:61000:{','.join(ACCOUNTS)}\n")
        # Other accounts may be unable to enter the folders above the build.
        self.programs = self.folder / "bin"
        self.programs.mkdir()
        binds = [(self.folder / "passwd", "/etc/passwd"), (self.folder / "group", "/etc/group"),
                 (PROGRAMS, self.programs)]
        mounts = "".join(shlex.join(["mount", "--bind", str(source), str(at)]) + " && " for source, at in binds)
        self.within = ["unshare", "--mount", "sh", "-c", mounts + 'exec "$@"', "sh"]

    def gateway(self, name="east", slots=2):
        gateway = Gateway(self, name, slots)
        self.addCleanup(gateway.close)
        return gateway

    def start(self, origin, *peers):
        for gateway in [*peers, origin]:
            gateway.start()
        wait_until(lambda: sum(one["up"] for one in origin.report("status")["clusters"]) == 1 + len(peers))
        return origin
