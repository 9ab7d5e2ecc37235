"""Signing in to the status page, and what a user can then see and do."""
import os
import re

from selenium.webdriver import Keys

from browser import MARKUP, ODD_NAME, ODD_NAME_SHOWN, PLAIN_HOST, PageTest
from federation import BUSY, wait_until
from proxy import Proxy


class SigningIn(PageTest):
    def setUp(self):
        super().setUp()
        self.east = self.gateway()
        self.east.set(HTTP_NAMES=PLAIN_HOST)
        self.start(self.east)
        self.job = self.east.submit(f"echo secret; {BUSY}")
        self.proxy = Proxy(self, self.east)

    def assert_signed_out(self):
        self.assertEqual(self.text("#account"), "Sign in")
        self.assertNotIn("secret", self.whole_page())
        self.assertEqual(self.value("sessionStorage.length"), 0)

    def test_the_token_goes_only_into_its_header_and_lasts_until_signing_out(self):
        token = self.east.token()
        self.open(self.proxy.url)
        self.assertEqual(self.element("#token").get_property("type"), "password")
        for wrong, cause in [("nonsense", "knows no such token"), ("é ü", "That is not a token")]:
            self.offer_token(wrong)
            self.wait_for("#sign-in-problem", cause)
        self.photograph("sign-in")
        self.sign_in(f" {token} ")
        self.assertEqual(self.element("#token").get_property("value"), "")
        self.browser.refresh()
        self.open_job(self.job)
        self.wait_for("#output-text", "secret")
        self.assertNotIn(token, self.whole_page() + self.value("location.href + JSON.stringify(history.state)"))
        self.assertEqual([self.browser.get_cookies(), self.value("localStorage.length")], [[], 0])
        carriers = {(name, value) for request in self.proxy.requests
                    for name, value in [("path", request.path), *request.headers.items()] if token in value}
        self.assertEqual(carriers, {("Authorization", f"Bearer {token}")})
        self.close_job()
        self.click("#account")
        self.open_job(self.job)
        self.assert_signed_out()

    def test_a_revoked_or_expired_token_signs_out_with_the_cause(self):
        token = self.east.token()
        self.open(self.east.url)
        self.open_job(self.job)
        self.sign_in(token)
        self.wait_for("#output-text", "secret")
        self.east.shell(f"ferry token revoke {token}")
        self.wait_for("#sign-in-problem", "You are signed out. The token has been revoked")
        self.assert_signed_out()
        self.sign_in(self.east.token("--expires 5s"))
        self.wait_for("#sign-in-problem", "You are signed out. The token has expired")
        self.assert_signed_out()
        self.press(Keys.ESCAPE)
        self.wait_for("#job-facts", "RUN")

    def test_it_takes_no_token_over_plain_http(self):
        self.open(f"http://{PLAIN_HOST}:{self.east.port}/")
        self.click("#account")
        self.assertIn("not served over HTTPS", self.text("#sign-in-problem"))
        self.assertFalse(self.is_shown("#token"))

    def test_it_asks_for_a_token_where_nobody_may_read_without_one(self):
        # A gateway lets loopback read, so the proxy draws the same 401 from it with an unknown token.
        self.proxy.default_headers = {"Authorization": "Bearer unknown"}
        self.browser.get(f"{self.proxy.url}#job={self.job}")
        self.wait_for("#sign-in-problem", "This gateway shows nothing without a token")
        self.assertEqual(self.focus(), "token")
        self.sign_in(self.east.token())
        self.wait_for("#command", "echo secret")
        self.close_job()
        self.await_listed(self.job)
        self.click("#account")
        self.wait_for("#live", "No access")
        self.assertFalse(self.is_shown("main"))

    def test_it_works_behind_a_proxys_password_and_says_why_a_token_cannot(self):
        self.proxy.login = "ann:sesame"
        self.open(self.proxy.url.replace("//", "//ann:sesame@"))
        self.type_into("#search", self.job + Keys.TAB)
        self.open_job(self.job)
        self.close_job()
        self.offer_token(self.east.token())
        self.wait_for("#sign-in-problem", "A proxy in front of the gateway asks for a password")
        self.click("#sign-in-cancel")
        self.east.submit("-H", "true")
        self.wait_for("#waiting", "1 held")


class OwnJobs(PageTest):
    def open_signed_in(self, job, url=None):
        self.open(url or self.east.url)
        self.sign_in(self.east.token())
        self.open_job(job)

    def output(self):
        return self.element("#output-text").get_property("textContent")

    def test_a_forwarded_job_shows_its_command_output_memory_and_efficiency(self):
        self.east, west = self.gateway("east"), self.gateway("west")
        self.east.send_to(west)
        self.start(self.east, west)
        (self.work / "odd").write_bytes(f"{ODD_NAME} é\u202e\0\r\n".encode() + b"\xff\n")
        (self.work / "grow.py").write_text(
            "import os, time\n"
            "while not os.path.exists('grow'): time.sleep(0.2)\n"
            "held = b'x' * (100 << 20)\n"
            "while os.path.exists('busy'): time.sleep(0.2)\n")
        job = self.east.submit("-clusters", "west", "-J", ODD_NAME, "-M", "400", "-W", "10", "-e", "errors",
                               f"cat odd; echo '</pre>' >&2; /usr/bin/python3 grow.py; echo last # {ODD_NAME}")
        self.open_signed_in(job)
        self.wait_for("#use-figures", "Memory")
        (self.work / "grow").touch()
        self.assertEqual(self.text("#job-name"), ODD_NAME_SHOWN)
        self.assertTrue(self.text("#command").endswith(f"echo last # {ODD_NAME_SHOWN}"))
        self.await_equal(self.output, f"{ODD_NAME_SHOWN} é\\u202e\\x00\n\ufffd\n")
        self.choose("#stream", "stderr")
        self.await_equal(self.output, "</pre>\n")
        self.choose("#stream", "stdout")
        wait_until(lambda: re.match(r"Memory 1\d\d(\.\d)? MB", self.text("#use-figures")))
        heights = re.findall(r"V([\d.]+)", self.element("#memory .memory .trace").get_dom_attribute("d"))
        self.assertGreater(float(heights[0]), float(heights[-1]), "the plot does not rise")
        self.wait_for("#output-text", MARKUP)
        self.assertRegex(self.value("document.querySelector('#memory svg').ariaLabel"),
                         r"limit 400 MB, memory 1\d\d(\.\d)? MB")
        self.assertEqual(self.text("#memory-limit"), "limit for each process 400 MB")
        self.photograph("signed-in")
        self.view(360, 1100, "dark")
        wait_until(lambda: self.value("document.querySelector('#memory svg').clientWidth < 360"))
        self.assert_nothing_is_cut("#job, #job pre, #job dd")
        self.photograph("signed-in-phone")
        (self.work / "busy").unlink()
        self.wait_for("#efficiency", "of 400 MB")
        self.assertRegex(self.text("#efficiency"), r"Run time .* of 10 min .* of its slots' time Peak memory 1\d\d")
        self.assertFalse(self.is_shown("#use"))
        self.wait_for("#output-text", "last")

    def test_the_end_of_a_large_output_is_shown_and_followed_within_a_bound(self):
        self.east = self.start(self.gateway())
        job = self.east.submit(f"seq 4000000; {BUSY}; seq 200000 | sed s/$/é/; echo {'-' * 20}")
        proxy = Proxy(self, self.east)
        wait_until(lambda: self.east.shell(f"bpeek {job} 2>&1 | tail -n 1") == "4000000\n")
        self.open_signed_in(job, proxy.url)
        self.await_equal(lambda: self.output()[-16:], "3999999\n4000000\n")
        self.assertEqual(self.text("#output-note"), "The last 64 KB of 29.5 MB")
        self.assertLess(sum("/output" in request.path for request in proxy.requests), 25)
        (self.work / "busy").unlink()
        self.wait_for("#output-note", "The job has ended")
        self.assertIn("199999é\n200000é\n-----", self.output())
        self.assertNotIn("\ufffd", self.output())
        self.assertLessEqual(len(self.output()), 64 * 1024)
        self.assertLess(self.value("arguments[0].scrollHeight - arguments[0].scrollTop - arguments[0].clientHeight",
                                   self.element("#output-text")), 2)

    def test_it_says_why_there_is_no_output(self):
        self.east = self.start(self.gateway())
        job = self.east.submit("-H", "true")
        self.open_signed_in(job)
        self.wait_for("#output-note", "started")
        self.east.shell(f"bkill {job}")
        self.wait_for("#output-note", "The job ended before it started")
        self.assertEqual(self.text("#job-warning"), "")

    def act(self, action, state):
        self.tab_to(action)
        wait_until(lambda: self.element(f"#{action}").get_attribute("aria-disabled") == "false")
        self.press(Keys.ENTER)
        self.wait_for("#job-facts", f"State {state}")
        self.assertEqual(self.focus(), action)

    def test_a_job_is_resumed_held_requeued_and_killed_by_keyboard(self):
        self.east = self.start(self.gateway())
        job = self.east.submit("-H", "-J", ODD_NAME, f"echo run >> runs; echo run $(wc -l < runs); {BUSY}")
        proxy = Proxy(self, self.east)
        self.open_signed_in(job, proxy.url)
        self.act("resume", "RUN")
        self.await_equal(self.output, "run 1\n")
        self.act("hold", "USUSP")
        self.assertEqual(self.east.states(job), ["USUSP"])
        self.act("resume", "RUN")
        self.tab_to("requeue")
        self.press(Keys.ENTER)
        self.assertEqual([self.text("#confirm-question"), self.text("#confirm-yes")],
                         [f"Requeue job {job}?", "Requeue it"])
        self.press(Keys.TAB, Keys.ENTER)
        self.await_equal(self.output, "run 2\n")
        self.tab_to("kill")
        self.press(Keys.ENTER)
        self.assertEqual([self.text("#confirm-question"), self.focus()], [f"Kill job {job}?", "confirm-no"])
        self.press(Keys.ENTER)
        self.await_equal(self.focus, "kill")
        self.press(Keys.ENTER, Keys.TAB, Keys.ENTER)
        self.wait_for("#job-facts", "State EXIT")
        self.assertEqual(self.east.states(job), ["EXIT"])
        posts = [request for request in proxy.requests if request.method == "POST"]
        self.assertEqual([os.path.basename(post.path) for post in posts],
                         ["resume", "hold", "resume", "requeue", "kill"])
        self.assertEqual(len({post.headers["Idempotency-Key"] for post in posts} - {None}), len(posts))

    def test_a_request_whose_answer_was_lost_takes_effect_once(self):
        self.east = self.start(self.gateway())
        job = self.east.submit("echo run >> runs; echo run $(wc -l < runs)")
        self.east.await_states(job, "DONE")
        proxy = Proxy(self, self.east)
        self.open_signed_in(job, proxy.url)
        proxy.loses_answers_to_posts = True
        self.click("#requeue")
        self.click("#confirm-yes")
        self.wait_for("#outcome", "may or may not have arrived")
        self.await_equal(self.output, "run 2\n")
        self.east.await_states(job, "DONE")
        proxy.loses_answers_to_posts = False
        self.click("#requeue")
        self.click("#confirm-yes")
        self.wait_for("#outcome", "The gateway has taken the request")
        self.east.await_states(job, "DONE")
        self.assertEqual((self.work / "runs").read_text(), "run\nrun\n")

    def test_there_are_no_buttons_for_another_users_job_or_a_read_only_token(self):
        self.make_accounts()
        self.east = self.start(self.gateway())
        anns, bobs = [self.east.submit(f"echo secret of {user}; {BUSY}", user=user) for user in ["ann", "bob"]]
        array = self.east.submit("-H", "-J", "sweep[1-3]", "true", user="ann")
        self.open(self.east.url)
        self.sign_in(self.east.token(user="ann"))
        self.assertEqual(self.text("#me"), "ann")
        self.open_job(bobs)
        self.assertEqual(self.texts("#job button"), ["Close"])
        self.assertNotIn("secret", self.whole_page())
        self.close_job()
        self.open_job(array)
        self.click("#kill")
        self.assertEqual(self.text("#confirm-question"), f"Kill job {array}, with its 3 unfinished elements?")
        self.click("#confirm-yes")
        self.east.await_states(array, "EXIT", "EXIT", "EXIT")
        self.close_job()
        self.click("#account")
        self.sign_in(self.east.token("--read-only", user="ann"))
        self.assertEqual(self.text("#me"), "ann (read-only)")
        self.open_job(anns)
        self.wait_for("#output-text", "secret of ann")
        self.assertEqual(self.texts("#job button"), ["Close"])
