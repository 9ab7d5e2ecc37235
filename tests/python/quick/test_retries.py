"""Lost replies, broken streams and restarts."""
import concurrent.futures
import os
import shutil
from unittest import mock

import ferry
from support.gateways import PATIENCE, Gateway, GatewayTest, until_exists, wait_until
from support.relay import Relay, first


class Retries(GatewayTest):
    def setUp(self):
        self.relay = self.enter(Relay(self.east.port))
        self.relayed = self.east.client(self.relay.url)
        self.threads = self.enter(concurrent.futures.ThreadPoolExecutor())

    def test_a_lost_reply_gives_one_job(self):
        self.relay.loses_reply = first(2, b"POST")
        job = self.relayed.submit(["true"], name="once", hold=True)
        self.assertEqual(self.relay.count(b"POST"), 3)
        self.assertEqual([record["id"] for record in self.client.jobs(name="once")], [job.id])

    def test_a_repeated_cancel_succeeds(self):
        job = self.relayed.submit(["true"], hold=True)
        self.relay.loses_reply = first(1, b"/kill")
        job.cancel()
        self.assertEqual((self.relay.count(b"/kill"), job.read()["state"]), (2, "EXIT"))

    def test_an_unknown_outcome_gives_the_key_that_settles_it(self):
        self.relay.loses_reply = lambda request: True
        with self.assertRaises(ferry.OutcomeUnknown) as caught:
            self.east.client(self.relay.url, retry_seconds=0.1).submit(["true"], name="unsure", hold=True)
        self.assertIn(caught.exception.key, str(caught.exception))
        self.east.crash()
        with self.assertRaises(ferry.Unavailable):
            self.east.client(token="unused", retry_seconds=0.1).submit(["true"], name="unsure")
        self.east.start()
        job = self.client.submit(["true"], name="unsure", hold=True, key=caught.exception.key)
        self.assertEqual([record["id"] for record in self.client.jobs(name="unsure")], [job.id])

    def test_a_full_backlog_is_waited_out(self):
        full = Gateway(self.site, "full")
        full.set_parameters("MAX_PEND_JOBS = 1", "SUB_TRY_INTERVAL = 1")
        relay = self.enter(Relay(full.start().port))
        blocker = full.client().submit(["true"], hold=True)
        with self.assertRaises(ferry.Unavailable) as caught:
            full.client(retry_seconds=0).submit(["true"])
        self.assertEqual(caught.exception.status, 429)
        submitting = self.threads.submit(full.client(relay.url).submit, ["true"])
        wait_until(lambda: relay.replies)
        blocker.cancel()
        self.assertEqual(submitting.result().wait(PATIENCE)["state"], "DONE")
        self.assertGreater(relay.count(b"POST"), 1)

    def test_output_resumes_inside_a_character_after_a_cut_and_a_crash(self):
        job = self.relayed.submit(script=f"printf 'a\\342'; {until_exists(self.path(1))}; printf '\\202\\254b\\360'; "
                                         f"{until_exists(self.path(2))}; printf '\\237\\230\\200\\377'", hold=True)
        output = job.follow(timeout=PATIENCE)
        beginning = self.threads.submit(next, output)
        wait_until(lambda: self.relay.count(b"/events"))
        job.resume()
        self.assertEqual(beginning.result(), "a")
        self.relay.cut()
        self.path(1).touch()
        self.assertEqual(next(output), "€b")
        self.east.crash()
        self.path(2).touch()
        rest = self.threads.submit("".join, output)
        self.east.start()
        self.assertEqual(rest.result(), "😀\ufffd")

    def test_a_new_run_starts_the_output_again(self):
        job = self.client.submit(script=f"[ -e {self.path()} ] && echo again && exit; echo the first run; sleep 600")
        seen = []
        for text in job.follow(timeout=PATIENCE, on_restart=lambda: seen.append("restart")):
            seen.append(text)
            if not self.path().exists():
                self.path().touch()
                job.requeue()
        self.assertEqual([seen[0], *seen[-2:]], ["the first run\n", "restart", "again\n"])

    def test_no_event_is_lost_or_repeated_while_the_stream_is_broken(self):
        job = self.client.submit(["true"], hold=True)
        with self.relayed.events(job=job, timeout=PATIENCE) as events, self.client.events(job=job) as witness:
            self.relay.cut()
            job.resume()
            job.wait(PATIENCE)
            wanted = [next(witness)]
            while wanted[-1].state != "DONE":
                wanted.append(next(witness))
            self.assertEqual([next(events) for _ in wanted], wanted)


class WipedStore(GatewayTest):
    def test_after_a_reset_those_who_wait_learn_that_their_jobs_are_lost(self):
        # The socket needs no token, which the wipe would take away.
        with mock.patch.dict(os.environ, self.east.environment, clear=True):
            client = self.enter(ferry.Client())
        future = self.enter(ferry.Executor(client, hold=True)).submit(abs, -1)
        self.addCleanup(future.cancel)
        job = wait_until(lambda: future.job)
        with concurrent.futures.ThreadPoolExecutor() as threads, client.events(timeout=PATIENCE) as events:
            waiting = threads.submit(job.wait, PATIENCE)
            self.east.crash()
            shutil.rmtree(self.east.folder / "state" / "store")
            self.east.start()
            self.assertIsInstance(next(events), ferry.Reset)
            self.assertIsInstance(waiting.exception(), ferry.NotFound)
        with self.assertRaisesRegex(ferry.JobFailed, "is lost"):
            future.result(PATIENCE)
