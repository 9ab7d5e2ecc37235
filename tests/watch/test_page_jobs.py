"""Finding a job on the status page and reading its dialog, without a token."""
import re

from selenium.webdriver import Keys

from browser import ODD_NAME, ODD_NAME_SHOWN, PageTest
from federation import BUSY, wait_until


class Finding(PageTest):
    def setUp(self):
        super().setUp()
        self.east = self.start(self.gateway())

    def test_the_search_finds_digits_indexes_ids_and_any_case(self):
        date, sweep, mine, odd = [self.east.submit("-H", "-J", name, "true")
                                  for name in ["20261231", "sweep[1-20]", "MyJob", ODD_NAME]]
        self.open(self.east.url)
        for typed, found in [("20261231", [date]), ("sweep[3]", [f"{sweep}[3]"]), ("sweep[1-20]", [sweep]),
                             ("myjob", [mine]), (odd, [odd]), (f"{sweep}[7]", [f"{sweep}[7]"]), ("nothing", []),
                             ("\"'&amp;", [odd])]:
            with self.subTest(typed):
                self.type_into("#search", typed)
                self.await_equal(lambda: self.value("new URLSearchParams(location.hash.slice(1)).get('search')"), typed)
                self.await_listed(*found)
        self.assertEqual(self.text("#jobs .name"), ODD_NAME_SHOWN)

    def test_an_array_is_in_each_state_of_its_elements_and_lists_them(self):
        array = self.east.submit("-J", "sweep[1-60]", f"[ $LSB_JOBINDEX = 1 ] && exit 3; {BUSY}")
        self.east.await_states(f"{array}[1-3]", "EXIT", "RUN", "RUN")
        self.open(self.east.url)
        for state, found in [("EXIT", [array]), ("DONE", []), ("PEND", [array]), ("RUN", [array])]:
            self.choose("#state", state)
            self.await_listed(*found)
        self.open_job(array)
        self.await_equal(lambda: self.texts("#elements a"), [f"{array}[{index}]" for index in range(1, 51)])
        self.click("#elements .later")
        self.await_equal(lambda: self.texts("#elements a"), [f"{array}[{index}]" for index in range(51, 61)])
        self.photograph("array")
        self.choose("#element-state", "EXIT")
        self.await_equal(lambda: self.texts("#elements tbody tr"), [f"{array}[1] EXIT east 3"])
        self.click("#elements a")
        self.wait_for("#job-facts", "Exit code 3")
        self.assertFalse(self.is_shown("#elements"))
        self.click("#job-facts a")
        self.wait_for("#elements .found", "50 shown")
        self.browser.back()
        self.await_equal(self.focus, f"open-{array}")

    def test_opened_jobs_leave_no_steps_in_the_history(self):
        jobs = [self.east.submit("-H", "true") for _ in range(3)]
        self.browser.get(self.east.url + "healthz")
        self.open(self.east.url)
        self.type_into("#user", self.east.shell("id -un").strip() + Keys.TAB)
        for job, leave in zip(jobs, [lambda: self.click("#close"), lambda: self.press(Keys.ESCAPE), self.browser.back]):
            self.open_job(job)
            leave()
            self.await_equal(self.focus, f"open-{job}")
        self.browser.forward()
        self.wait_for("#job-title", f"Job {jobs[2]}")
        self.browser.refresh()
        self.wait_for("#job-facts", "PSUSP")
        self.close_job()
        wait_until(lambda: "job=" not in self.browser.current_url)
        self.browser.back()
        self.assertEqual(self.browser.current_url, self.east.url + "healthz")

    def test_a_link_opens_its_job_or_says_that_there_is_none(self):
        job = self.east.submit("-H", "true")
        self.open(f"{self.east.url}#job={job}")
        self.wait_for("#job-facts", "PSUSP")
        self.close_job()
        self.assertEqual(self.browser.current_url, self.east.url)
        self.browser.get(f"{self.east.url}#job=999")
        self.wait_for("#job-refusal", "Job <999> is not found")
        self.assertFalse(self.is_shown("#job-body"))

    def test_a_reload_keeps_the_filters_and_the_page_and_the_last_page_keeps_the_focus(self):
        self.east.shell("for n in $(seq 52); do bsub -H -J \"a&b=$n\" true; done; bsub -H -J other true")
        filters = {"search": "a&b=", "user": self.east.shell("id -un").strip(), "queue": "normal", "state": "PSUSP"}
        self.open(self.east.url)
        for name, value in filters.items():
            self.element(f"#{name}").send_keys(value)
        self.wait_for("#list:not(.stale) #found", "50 shown on page 1")
        self.element("#later").send_keys(Keys.ENTER)
        self.await_listed("51", "52")
        self.assertEqual(self.focus(), "later")
        self.assertEqual(self.element("#later").get_attribute("aria-disabled"), "true")
        self.browser.refresh()
        self.await_listed("51", "52")
        self.assertEqual({name: self.element(f"#{name}").get_property("value") for name in filters}, filters)
        self.element("#earlier").send_keys(Keys.ENTER)
        self.wait_for("#found", "50 shown on page 1")
        self.assertEqual(self.focus(), "earlier")

    def test_a_job_is_found_and_explained_by_keyboard_and_shows_nothing_private(self):
        self.east.submit("-H", "true")
        job = self.east.submit("-H", "-J", ODD_NAME, "-o", "secret.out", "echo secret")
        self.open(self.east.url)
        self.press(Keys.TAB, Keys.ENTER, "onerror")
        self.await_listed(job)
        self.tab_to(f"open-{job}")
        self.press(Keys.ENTER)
        self.wait_for("#why", "bresume")
        self.assertEqual(self.text("#job-name"), ODD_NAME_SHOWN)
        self.east.shell(f"bresume {job}")
        self.wait_for("#job-facts", "DONE")
        self.assertNotIn("secret", self.whole_page())
        self.assertEqual(self.texts("#job button"), ["Sign in", "Close"])
        self.photograph("job")
        self.press(Keys.ESCAPE)
        self.await_equal(self.focus, f"open-{job}")


class Zones(PageTest):
    def test_the_dialog_has_the_gateways_zone_alone_and_other_times_name_the_browsers(self):
        east = self.gateway()
        east.environment["TZ"] = "JST-9"
        self.start(east)
        job = east.submit(BUSY)
        east.await_states(job, "RUN")
        self.set_zone("America/Phoenix")
        self.open(east.url)
        self.sign_in(east.token())
        self.click("#pause")
        self.wait_for("#warning", "paused")
        times = re.findall(r"\d\d:\d\d:\d\d ?([A-Z]{3})?", self.value("document.body.textContent"))
        self.assertGreaterEqual(len(times), 6)
        self.assertEqual(set(times), {"MST"})
        self.click("#pause")

        self.open_job(job)
        self.wait_for("#use", "ago")
        self.assertNotRegex(self.text("#use"), r"\d:\d\d")
        (self.work / "busy").unlink()
        self.wait_for("#job-facts", "DONE")
        self.assertEqual(self.text("#zone"), "Times are in the gateway's zone, JST.")
        timeline = re.findall(r"(\d\d:\d\d:\d\d) JST", self.text("#timeline"))
        self.assertIn(re.search(r"\d\d:\d\d:\d\d", self.text("#why"))[0], timeline)
        self.assertEqual(set(re.findall(r"\d\d:\d\d:\d\d", self.text("#job"))), set(timeline))
