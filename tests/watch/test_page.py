"""What the status page shows of a federation: its figures beside the commands', and its layout."""
import re

from browser import PageTest
from federation import BUSY, section, wait_until


class Figures(PageTest):
    def assert_totals_are_the_commands(self, gateway):
        states = gateway.states()
        top = gateway.report("top")
        waiting = states.count("PEND") + states.count("PSUSP")
        self.await_equal(lambda: self.texts("#running .figure, #waiting .figure"),
                         [str(states.count("RUN")), str(waiting)])
        self.assertEqual(top["totals"]["running"], states.count("RUN"))
        printed = re.search(r"WAIT FOR THIS REASON\n(.*?)\n\n", gateway.shell("ferry top"), re.S)[1]
        reasons = sorted(f"{words.strip()} {jobs}" for jobs, words in re.findall(r"(\d+) +(.*)", printed))
        self.await_equal(lambda: sorted(re.sub(r" \d+ from peers", "", row) for row in self.texts("#waits li")),
                         reasons)
        self.await_equal(lambda: self.value("document.querySelector('#backlog svg').ariaLabel").split(".")[0],
                         f"Latest: backlog {waiting}")

    def test_the_totals_are_the_commands_at_the_sender_and_at_the_receiver(self):
        east, west = self.gateway("east", 1), self.gateway("west", 8)
        east.send_to(west)
        west.set_queue(RCVJOBS_FROM="east", IMPT_JOBBKLG=10)
        west.append("lsb.resources", section("Limit", NAME="guests", QUEUES="normal", JOBS=4))
        self.start(east, west)
        for _ in range(7):
            east.submit("-clusters", "west", BUSY)
        west.await_states("", *["RUN"] * 4, *["PEND"] * 3)
        east.submit("-H", "true")
        east.await_states("", *["RUN"] * 4, *["PEND"] * 3, "PSUSP")

        self.open(west.url)
        self.assert_totals_are_the_commands(west)
        self.assertEqual(self.texts("#running, #waiting"), ["Running 4 4 from peers", "Waiting 3 3 from peers"])
        self.assertIn("guests: JOBS 4 of 4 jobs Holds back 3 jobs", self.text("#limits"))
        self.assertIn("7 in", self.text("#map"))
        self.choose("#queue", "normal")
        self.await_listed(*[f"{job}@east" for job in range(1, 8)])
        self.photograph("receiver")

        self.open(east.url)
        self.assert_totals_are_the_commands(east)
        self.assertIn("7 out", self.text("#map"))
        east.shell("bstop 1")
        self.wait_for("#running", "Running 3 1 more suspended")

    def test_every_counter_that_holds_a_job_back_is_named_with_its_group_and_unit(self):
        self.make_accounts()
        east = self.gateway(slots=32)
        east.append("lsb.resources", section("Limit", NAME="each", PER_USER="lab", JOBS=1) +
                    section("Limit", NAME="wide", PROJECTS="mpi", SLOTS=8) +
                    section("Limit", NAME="ram", PROJECTS="big", MEM=100))
        self.start(east)
        for user in ["ann", "bob", "cat", "cat", "cat"]:
            east.submit(BUSY, user=user)
        for tasks in ["4", "6"]:
            east.submit("-P", "mpi", "-n", tasks, BUSY)
        east.submit("-P", "big", "-R", "rusage[mem=80]", BUSY)
        self.open(east.url)
        self.await_equal(lambda: sorted(self.texts("#limits li")), [
            "each: JOBS of ann 1 of 1 jobs users: lab",
            "each: JOBS of bob 1 of 1 jobs users: lab",
            "each: JOBS of cat 1 of 1 jobs Holds back 2 jobs · users: lab",
            "ram: MEM 80 of 100 MB projects: big",
            "wide: SLOTS 4 of 8 slots Holds back 1 job · projects: mpi"])
        self.assertIn("of cat", self.texts("#limits li")[0])
        self.assertEqual(sorted(re.findall(r"(\d+) of (\d+)", self.text("#limits"))),
                         sorted(re.findall(r"(\d+)/(\d+)", east.shell("blimits"))))
        self.photograph("limits")


class Layout(PageTest):
    def test_it_follows_a_federation_in_light_and_dark_and_fetches_nothing_else(self):
        east, west, north = self.gateway("east", 1), self.gateway("west", 1), self.gateway("north", 2)
        east.send_to(west, north)
        east.append("lsb.resources", section("Limit", NAME="survey_abroad", PROJECTS="survey", FWD_JOBS=1))
        self.start(east, west, north)
        self.open(east.url)
        east.submit("-J", "assemble", BUSY)
        for name in ["survey1", "survey2"]:
            east.submit("-P", "survey", "-J", name, BUSY)
        east.submit("-J", "align[1-40]", BUSY)
        east.submit("-J", "report", "-w", "done(align)", "true")
        self.wait_for("#waits", "No free slots")
        self.wait_for("#limits", "survey_abroad: FWD_JOBS 1 of 1 jobs")
        self.wait_for("#links", "2 of 2")
        self.wait_for("#running", "4")
        wait_until(lambda: self.value("document.querySelector('#backlog svg').ariaLabel.includes('backlog 40')"))
        self.view(1280, 1130)
        self.photograph("desktop")
        self.view(1280, 1130, "dark")
        self.assertEqual(self.value("getComputedStyle(document.body).backgroundColor"), "rgb(16, 21, 27)")
        self.photograph("dark")
        self.view(360, 1900, "dark")
        self.await_equal(lambda: self.value("document.documentElement.scrollWidth"), 360)
        self.await_equal(lambda: self.value("document.querySelector('#backlog svg').clientWidth < 360"), True)
        self.photograph("phone")
        fetched = self.value("performance.getEntriesByType('resource').map((entry) => entry.name)")
        self.assertEqual([url for url in fetched if not url.startswith(east.url)], [])
        self.assertEqual(self.browser.get_log("browser"), [])

    def test_long_names_are_whole_and_the_drained_among_twelve_peers_are_in_view(self):
        east = self.gateway()
        peers = [self.gateway(f"university-hospital-cluster-{number:02}", 1) for number in range(1, 13)]
        east.send_to(*peers)
        self.start(east, *peers)
        names = [f"nightly_variant_calling_of_the_whole_cohort_against_the_new_reference_{end}" for end in "ab"]
        for name in names:
            east.submit("-H", "-J", name, "true")
        east.shell(f"ferry drain {peers[11].name}")
        peers[10].shell("ferry drain")
        self.open(east.url)
        self.wait_for("#links", "12 of 12 2 drained")
        self.assertEqual(self.texts("#problems li"), [f"{peers[10].name}: it is drained by its own administrator",
                                                      f"{peers[11].name}: it is drained by this gateway"])
        self.assertEqual(self.texts("#map li .box")[0], f"{peers[10].name} drained 1 slot")
        for picture, width, height in [("peers", 1280, 1000), ("peers-phone", 360, 740)]:
            self.view(width, height)
            self.await_equal(lambda: self.value("document.documentElement.scrollWidth") <= width, True)
            self.assertEqual(self.texts("#map li .name"), [peer.name for peer in peers[10:] + peers[:10]])
            self.assertEqual(self.texts("#jobs .name"), names)
            self.assert_nothing_is_cut("#map .name, #jobs td")
            self.assertTrue(self.is_in_view("#problems li:last-child"))
            self.assertTrue(self.is_in_view("#map li:nth-child(2) .health"))
            self.photograph(picture)
        self.value("document.querySelector('#list').scrollIntoView()")
        self.photograph("names-phone")
