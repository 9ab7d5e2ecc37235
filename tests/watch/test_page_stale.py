"""The status page never shows stale data as live."""
import signal
import time

from browser import PageTest
from federation import BUSY
from proxy import Proxy


class Stale(PageTest):
    def start_with_a_job(self):
        self.east = self.start(self.gateway())
        self.job = self.east.submit(f"echo begun; {BUSY}")
        self.east.await_states(self.job, "RUN")

    def test_a_dead_gateway_turns_all_grey_under_a_warning_that_stays_in_view(self):
        self.start_with_a_job()
        self.open(self.east.url)
        self.open_job(self.job)
        coloured = ["#map .health", "#jobs .good", "#job-facts .good"]
        self.assertFalse(any(map(self.is_grey, coloured)))
        self.east.kill()
        self.wait_for("#job-warning", "Not live. The gateway does not answer. What is shown is")
        self.wait_for("#warning", "The gateway does not answer. What is shown is from")
        self.await_equal(lambda: all(map(self.is_grey, coloured)), True)
        self.assertEqual(self.text("#live"), "Not live")
        self.assertIn("Submitted", self.text("#timeline"))
        self.assertNotIn("fetch", self.text("body"))
        self.view(360, 400)
        self.assertGreater(self.value("(arguments[0].scrollTop = 9999, arguments[0].scrollTop)",
                                      self.element("#job")), 0)
        self.assertTrue(self.is_in_view("#job-warning"))
        self.photograph("stale-dialog-phone")
        self.close_job()
        self.assertGreater(self.value("(scrollTo(0, 9999), scrollY)"), 0)
        self.assertTrue(self.is_in_view("#warning"))
        self.view(1280, 1000)
        self.photograph("stale")
        self.east.start()
        self.wait_for("#live", "Live")
        self.assertEqual(self.text("#warning"), "")
        self.assertFalse(self.is_grey("#map .health"))

    def test_a_gateway_that_hangs_is_not_live(self):
        self.start_with_a_job()
        self.open(self.east.url)
        self.open_job(self.job)
        self.east.process.send_signal(signal.SIGSTOP)
        self.wait_for("#warning", "The gateway is slow to answer")
        self.wait_for("#job-warning", "The gateway is slow to answer")
        self.assertEqual(self.text("#live"), "Not live")
        self.assertTrue(self.is_grey("#running .figure"))

    def test_a_slow_list_and_slow_output_are_marked_and_are_followed_again_at_once(self):
        self.start_with_a_job()
        proxy = Proxy(self, self.east)
        self.open(proxy.url)
        self.sign_in(self.east.token())
        self.open_job(self.job)
        self.wait_for("#output-text", "begun")
        with proxy.stalling("/jobs?", "/output"):
            second = self.east.submit("-H", "true")
            self.wait_for("#job-warning", "The output is not live")
            self.assertTrue(self.is_grey("#output-text"))
            self.wait_for("#warning", "The list of jobs is not live")
            self.assertEqual(self.text("#live"), "Not live")
            self.assertTrue(self.is_grey("#jobs .good"))
            self.wait_for("#waiting", "1 held")
        self.await_equal(lambda: self.text("#job-warning"), "")
        self.await_listed(self.job, second)
        third = self.east.submit("-H", "true")
        began = time.monotonic()
        self.await_listed(self.job, second, third)
        self.assertLess(time.monotonic() - began, 10)
        self.east.kill()
        self.wait_for("#warning", "The gateway cannot be reached (HTTP 502)")

    def test_a_paused_page_says_so_also_in_a_dialog(self):
        self.start_with_a_job()
        self.open(self.east.url)
        self.click("#pause")
        self.assertEqual(self.text("#live"), "Paused")
        self.assertIn("The page is paused. What is shown is from", self.text("#warning"))
        self.assertTrue(self.is_grey("#jobs .good"))
        self.open_job(self.job)
        self.east.shell(f"bstop {self.job}")
        self.wait_for("#job-warning", "Not live. The page is paused. What is shown is 3 s old.")
        self.assertIn("RUN", self.text("#job-facts"))
        self.close_job()
        self.click("#pause")
        self.wait_for("#jobs", "USUSP")
        self.wait_for("#live", "Live")

    def test_jobs_and_their_use_at_a_peer_that_is_down_are_marked(self):
        east, west = self.gateway("east"), self.gateway("west")
        east.send_to(west)
        self.start(east, west)
        home, away = [east.submit("-clusters", cluster, BUSY) for cluster in ["east", "west"]]
        array = east.submit("-clusters", "west", "-J", "sweep[1]", BUSY)
        east.await_states("", "RUN", "RUN", "RUN")
        self.open(east.url)
        self.sign_in(east.token())
        self.open_job(away)
        self.wait_for("#use-age", "measured")
        self.assertNotIn("stale", self.text("#job"))
        west.kill()
        self.wait_for("#job-warning", "Not live. west is out of reach. It was last heard from")
        self.wait_for("#use-age", "stale")
        self.assertTrue(self.is_grey("#memory .memory"))
        self.photograph("stale-peer-dialog")
        self.close_job()
        self.wait_for("#problems", "west: ")
        self.wait_for("#running", "2 stale, at a peer that is down")
        self.await_equal(lambda: self.texts("#jobs td:nth-child(2)"), ["RUN", "RUN stale", "RUN stale"])
        self.assertEqual(self.texts("#jobs a"), [home, away, array])
        self.assertEqual(self.text("#links .figure"), "0 of 1")
        self.photograph("stale-peer")
        self.open_job(array)
        self.wait_for("#elements tbody", f"{array}[1] RUN stale west")
