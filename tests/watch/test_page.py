"""The status page in real Chromium. Screenshots are left in build/screenshots."""
import os
import shutil

from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.chrome.service import Service

from federation import ROOT, DemoTest, wait_until

MARKUP = "<img src=x onerror=alert(1)>"


class StatusPage(DemoTest):
    def setUp(self):
        super().setUp()
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium")
        for flag in ["--headless", "--disable-gpu", "--disable-background-networking", "--no-proxy-server",
                     "--host-resolver-rules=MAP * ~NOTFOUND , EXCLUDE 127.0.0.1"]:
            options.add_argument(flag)
        if os.geteuid() == 0:
            options.add_argument("--no-sandbox")
        self.browser = webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)
        self.addCleanup(self.browser.quit)
        self.shell("touch busy; bsub -J assemble -o /dev/null < work.sh;"
                   "for n in 1 2; do bsub -P survey -J survey$n -o /dev/null < work.sh; done;"
                   "bsub -J 'align[1-40]' -o /dev/null < work.sh; bsub -J report -w 'done(align)' true")
        self.view(1280, 1000, "light")
        self.browser.get(self.url)
        self.wait_for("#jobs", "report")

    def view(self, width, height, scheme):
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride",
                                     {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": width < 500})
        self.browser.execute_cdp_cmd("Emulation.setEmulatedMedia",
                                     {"features": [{"name": "prefers-color-scheme", "value": scheme}]})

    def value(self, expression):
        return self.browser.execute_script("return " + expression)

    def text(self, selector):
        return self.value(f"document.querySelector('{selector}').textContent")

    def wait_for(self, selector, words):
        wait_until(lambda: words in self.text(selector))

    def press(self, *keys):
        ActionChains(self.browser).send_keys(*keys).perform()

    def tab_to(self, element_id):
        for _ in range(20):
            self.press(Keys.TAB)
            if self.value("document.activeElement.id") == element_id:
                return
        self.fail(f"the keyboard never reaches {element_id}")

    def photograph(self, name):
        folder = ROOT / "build" / "screenshots"
        folder.mkdir(exist_ok=True)
        self.assertTrue(self.browser.save_screenshot(str(folder / f"{name}.png")))

    def test_it_follows_the_federation_and_fetches_nothing_else(self):
        self.wait_for("#waits", "No free slots")
        self.wait_for("#limits", "survey_abroad: FWD_JOBS1 of 1")
        self.wait_for("#totals", "Links up2 of 2")
        self.wait_for("#map", "1 out")
        wait_until(lambda: self.value("document.querySelector('#backlog svg').ariaLabel").startswith("Now: backlog 4"))
        self.photograph("desktop")
        self.cut_link_to("west")
        self.wait_for("#totals", "Links up1 of 2")
        self.wait_for("#problems", "west: ")
        self.assertEqual(self.value("document.querySelectorAll('#map .link.bad').length"), 1)
        self.view(1280, 1000, "dark")
        self.photograph("dark")
        fetched = self.value("performance.getEntriesByType('resource').map((entry) => entry.name)")
        self.assertEqual([url for url in fetched if not url.startswith(self.url)], [])
        self.assertEqual(self.browser.get_log("browser"), [])

    def test_a_job_is_found_and_explained_by_keyboard_and_its_name_stays_text(self):
        job = self.shell(f"bsub -q private -J '{MARKUP}' true").split("<")[1].split(">")[0]
        self.tab_to("search")
        self.press("onerror")
        self.wait_for("#found", "1 shown")
        self.assertIn(MARKUP, self.text("#jobs"))
        self.tab_to(f"open-{job}")
        self.press(Keys.ENTER)
        self.wait_for("#why", "FWD_USERS")
        self.wait_for("#timeline", "Submitted from host")
        self.photograph("job")
        self.shell(f"bkill {job}")
        self.wait_for("#timeline", "Exited")
        self.press(Keys.ESCAPE)
        wait_until(lambda: self.value("document.activeElement.id") == f"open-{job}")
        self.assertEqual(self.value("document.images.length"), 0)

    def test_it_fits_a_phone_in_the_dark(self):
        self.view(360, 1900, "dark")
        self.browser.refresh()
        self.wait_for("#jobs", "report")
        self.wait_for("#map", "north")
        self.assertEqual(self.value("document.documentElement.scrollWidth"), 360)
        self.assertEqual(self.value("getComputedStyle(document.body).backgroundColor"), "rgb(16, 21, 27)")
        self.photograph("phone")

    def test_it_says_when_the_gateway_is_away(self):
        self.shell("sed -i /^HTTP/d east/ferry.conf && badmin reconfig")
        self.wait_for("#live", "No answer since")
