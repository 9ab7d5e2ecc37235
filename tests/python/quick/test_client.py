"""Submitting, reading and controlling jobs."""
import concurrent.futures
import getpass
import os
import pickle
import signal

import ferry
from support.gateways import PATIENCE, GatewayTest, section, until_exists, wait_until
from support.relay import Relay

ODD_TEXTS = ["<b>&amp;</b>", "it's \"so\"", "$(id) `id` ; * \\", "naïve 漢字 😀", "a&b=c#d?e+f %41 /"]


class Jobs(GatewayTest):
    @classmethod
    def prepare(cls):
        cls.east.append("lsb.resources", section("Limit", "NAME = few", "PROJECTS = small", "JOBS = 3"))

    def test_fields_reach_the_job(self):
        job = self.client.submit(script='echo "$WORD $PWD"; echo oops >&2; exit 3', env={"WORD": "hi"}, cwd=self.work,
                                 project="p", tasks=2, run_limit_seconds=120, memory_limit_bytes=2**30)
        record = job.wait(PATIENCE)
        self.assertEqual([record[name] for name in ("state", "exit_code", "project", "slots")], ["EXIT", 3, "p", 2])
        self.assertEqual(record["requested"]["run_limit_seconds"], 120)
        self.assertEqual(job.output(), f"hi {self.work}\noops\n")

    def test_odd_arguments_stay_arguments(self):
        words = [*ODD_TEXTS, "", "-n", "two\nlines\r\n", "\x1b[31m\t\x01\x7f\u2028"]
        job = self.client.submit(["printf", "%s\\0", *words])
        self.assertEqual("".join(job.follow(timeout=PATIENCE)).split("\0")[:-1], words)

    def test_odd_names_and_variables_survive(self):
        for text in ODD_TEXTS:
            with self.subTest(text):
                job = self.client.submit(["printenv", "ODD"], name=f"odd {text} name", env={"ODD": text})
                self.assertEqual(job.wait(PATIENCE)["name"], f"odd {text} name")
                self.assertEqual(job.output(), text + "\n")
                self.assertEqual([found["id"] for found in self.client.jobs(name=f"odd {text}")], [job.id])

    def test_control_characters_in_a_name_come_back_escaped(self):
        job = self.client.submit(["true"], name="red\x1bc\x07", hold=True)
        self.assertEqual(job.read()["name"], "red\\x1bc\\x07")

    def test_the_whole_environment_may_be_passed(self):
        job = self.client.submit(["printenv", "PYTHONPATH"], env=os.environ)
        self.assertEqual("".join(job.follow(timeout=PATIENCE)), os.environ["PYTHONPATH"] + "\n")

    def test_a_list_has_all_pages(self):
        ids = [self.client.submit(["true"], name="paged", hold=True).id for _ in range(5)]
        found = self.client.jobs(name="paged", state=["PSUSP", "PEND"], page_size=2)
        self.assertEqual([record["id"] for record in found], ids)

    def test_a_job_is_changed_held_signalled_and_run_again(self):
        job = self.client.submit(script="trap 'echo got it; exit' USR1; echo ready; " + until_exists(self.path()),
                                 hold=True, project="old", run_limit_seconds=600)
        self.assertIn("resume", job.why())
        job.change(project="new", run_limit_seconds=None)
        self.assertEqual([job.read()["project"], job.read()["requested"]["run_limit_seconds"]], ["new", None])
        self.assertIsNone(job.use())
        job.resume()
        output = job.follow(timeout=PATIENCE)
        self.assertEqual(next(output), "ready\n")
        with self.client.events(job=job, timeout=PATIENCE) as events:
            job.hold()
            self.assertEqual(next(events).state, "USUSP")
            job.resume()
            self.assertEqual(next(events).state, "RUN")
        job.signal(signal.SIGUSR1)
        self.assertIn("got it\n", "".join(output))
        job.requeue(hold=True)
        self.assertEqual(job.read()["state"], "PSUSP")
        job.cancel()
        self.assertEqual(job.wait(PATIENCE)["state"], "EXIT")

    def test_an_array_has_elements(self):
        array = self.client.submit(script=until_exists(self.path()), array=range(2, 8, 2), array_limit=1)
        self.assertEqual(array.wait_for_start(PATIENCE)["array"]["running"], 1)
        array.element(4).cancel()
        self.path().touch()
        array.wait(PATIENCE)
        self.assertEqual({record["id"]: record["state"] for record in array.elements()},
                         {f"{array}[2]": "DONE", f"{array}[4]": "EXIT", f"{array}[6]": "DONE"})

    def test_an_element_that_is_killed_with_its_array_ends_the_wait(self):
        relay = self.enter(Relay(self.east.port))
        array = self.client.submit(["true"], array="1-3", hold=True)
        with concurrent.futures.ThreadPoolExecutor() as threads:
            waiting = threads.submit(self.east.client(relay.url).job(f"{array}[2]").wait, PATIENCE)
            wait_until(lambda: relay.replies == 3)
            array.cancel()
            self.assertEqual(waiting.result()["state"], "EXIT")

    def test_waiting_times_out_and_does_not_poll(self):
        relay = self.enter(Relay(self.east.port))
        job = self.east.client(relay.url).job(self.client.submit(["true"], hold=True).id)
        with self.assertRaisesRegex(ferry.Timeout, f"Job {job} did not end within 0.5 s"):
            job.wait(0.5)
        self.assertLessEqual(len(relay.requests), 3)
        with self.assertRaises(TimeoutError):
            next(job.follow(timeout=0.05))
        job.cancel()
        job.wait(PATIENCE)
        self.assertEqual(job.wait(0)["state"], "EXIT")

    def test_events_resume_after_an_id(self):
        with self.client.events(timeout=PATIENCE) as events:
            start = events.last_id
            job = self.client.submit(["true"], hold=True)
            first = next(event for event in events if event.job_id == job.id)
        self.assertEqual(list(events), [])
        self.assertEqual((first.state, first.user), ("PSUSP", getpass.getuser()))
        with self.client.events(after=start, job=job, timeout=PATIENCE) as events:
            self.assertEqual(next(events), first)
        with self.client.events(after=2**62, timeout=PATIENCE) as events:
            self.assertIsInstance(next(events), ferry.Reset)

    def test_large_output_comes_whole(self):
        job = self.client.submit(["seq", "200000"])
        wanted = "".join(f"{number}\n" for number in range(1, 200001))
        self.assertTrue("".join(job.follow(timeout=PATIENCE)) == wanted)
        self.assertTrue(job.output() == wanted)

    def test_the_federation_is_described(self):
        self.client.submit(script=until_exists(self.path()), project="small").wait_for_start(PATIENCE)
        self.addCleanup(self.path().touch)
        self.assertEqual(self.client.clusters()[0]["slots"], 4)
        self.assertEqual([queue["name"] for queue in self.client.queues()], ["normal"])
        self.assertEqual([(one["name"], one["used"], one["max"]) for one in self.client.limits()], [("few", 1, 3)])

    def test_each_failure_has_its_class(self):
        held, unstarted = (self.client.submit(["true"], hold=True) for _ in range(2))
        unstarted.cancel()
        reader = self.east.client(token=self.east.token("--read-only"))
        for kind, words, act in [
            (ferry.BadRequest, "command", lambda: self.client.submit("echo hello")),
            (ferry.BadRequest, "colour", lambda: held.change(colour="red")),
            (ferry.Unauthorized, "no such token", self.east.client(token="wrong").me),
            (ferry.Forbidden, "read-only", reader.job(held.id).cancel),
            (ferry.NotFound, "999999", self.client.job(999999).wait),
            (ferry.Conflict, "not started", held.output),
            (ferry.OutputGone, "before it started", lambda: list(unstarted.follow())),
            (ferry.Refused, "nowhere", lambda: self.client.submit(["true"], queue="nowhere")),
            (ValueError, "not a job's id", lambda: self.client.job("1/kill")),
        ]:
            with self.subTest(words), self.assertRaisesRegex(kind, words) as caught:
                act()
            copy = pickle.loads(pickle.dumps(caught.exception))
            self.assertEqual((str(copy), vars(copy)), (str(caught.exception), vars(caught.exception)))
