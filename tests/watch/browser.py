"""Drives the status page in real Chromium. Screenshots are left in build/screenshots."""
import atexit
import functools
import os
import shutil

from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.support.select import Select

from federation import ROOT, FederationTest, wait_until

MARKUP = "<img src=x onerror=alert(1)>"
ODD_NAME = f"{MARKUP}\"'&amp;\x1b\x07"
ODD_NAME_SHOWN = f"{MARKUP}\"'&amp;\\x1b\\x07"
# It leads to loopback, but the browser does not count it as a secure context.
PLAIN_HOST = "gateway.test"


@functools.cache
def chromium():
    """All tests share one browser. Each has ports of its own, and so storage of its own."""
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in ["--headless", "--disable-gpu", "--disable-background-networking", "--no-proxy-server",
                 f"--host-resolver-rules=MAP {PLAIN_HOST} 127.0.0.1, MAP * ~NOTFOUND , EXCLUDE 127.0.0.1"]:
        options.add_argument(flag)
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    browser = webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)
    atexit.register(browser.quit)
    return browser


class PageTest(FederationTest):
    def setUp(self):
        super().setUp()
        self.browser = chromium()
        self.view(1280, 1000)
        self.set_zone("UTC")

    def tearDown(self):
        images = self.value("document.images.length")
        self.browser.get("about:blank")
        # A refusal or a lost connection is logged too, and many tests cause those.
        errors = [entry for entry in self.browser.get_log("browser") if entry["source"] != "network"]
        self.assertEqual([entry for entry in errors if entry["level"] == "SEVERE"], [])
        self.assertEqual(images, 0, "a text became markup")

    def view(self, width, height, scheme="light"):
        self.width = width
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride",
                                     {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": width < 500})
        self.browser.execute_cdp_cmd("Emulation.setEmulatedMedia",
                                     {"features": [{"name": "prefers-color-scheme", "value": scheme}]})

    def set_zone(self, zone):
        self.browser.execute_cdp_cmd("Emulation.setTimezoneOverride", {"timezoneId": zone})

    def open(self, url):
        self.browser.get(url)
        self.wait_for("#live", "Live")
        self.wait_for("#found", ".")

    def value(self, expression, *arguments):
        return self.browser.execute_script("return " + expression, *arguments)

    def texts(self, selector):
        """What a user can read in each such element, with single blanks between the words."""
        found = self.value("[...document.querySelectorAll(arguments[0])]"
                           ".filter((one) => one.checkVisibility()).map((one) => one.innerText)", selector)
        return [" ".join(text.split()) for text in found]

    def text(self, selector):
        return " ".join(self.texts(selector))

    def whole_page(self):
        """Also what is hidden."""
        return self.value("document.documentElement.outerHTML")

    def await_equal(self, read, wanted):
        try:
            wait_until(lambda: read() == wanted, seconds=30)
        except TimeoutError:
            self.assertEqual(read(), wanted)

    def wait_for(self, selector, words):
        try:
            wait_until(lambda: words in self.text(selector), seconds=30)
        except TimeoutError:
            self.assertIn(words, self.text(selector))

    def await_listed(self, *ids):
        self.await_equal(lambda: self.texts("#list:not(.stale) #jobs a"), list(ids))

    def is_shown(self, selector):
        return self.value("document.querySelector(arguments[0]).checkVisibility()", selector)

    def is_in_view(self, selector):
        """Whether it is on the screen, with nothing over it."""
        return self.value("""((one, box = one.getBoundingClientRect()) =>
            one.contains(document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2))
            )(document.querySelector(arguments[0]))""", selector)

    def colour(self, selector):
        return self.value("getComputedStyle(document.querySelector(arguments[0])).color", selector)

    def is_grey(self, selector):
        return self.colour(selector) == self.colour("#filters label")

    def assert_nothing_is_cut(self, selector):
        cut = self.value("""[...document.querySelectorAll(arguments[0])].filter((one) =>
            one.scrollWidth > one.clientWidth + 1 || one.getBoundingClientRect().right > arguments[1]
            ).map((one) => one.textContent)""", selector, self.width)
        self.assertEqual(cut, [])

    def focus(self):
        return self.value("document.activeElement.id")

    def press(self, *keys):
        ActionChains(self.browser).send_keys(*keys).perform()

    def tab_to(self, element_id):
        for _ in range(30):
            if self.focus() == element_id:
                return
            self.press(Keys.TAB)
        self.fail(f"the keyboard never reaches {element_id}")

    def element(self, selector):
        return self.browser.find_element(By.CSS_SELECTOR, selector)

    def click(self, selector):
        wait_until(lambda: self.texts(selector + ':not([aria-disabled="true"])'))
        self.value("arguments[0].scrollIntoView({block: 'center'})", self.element(selector))
        self.element(selector).click()

    def type_into(self, selector, text):
        self.element(selector).send_keys(Keys.CONTROL, "a")
        self.element(selector).send_keys(Keys.BACKSPACE, text)

    def choose(self, selector, option):
        Select(self.element(selector)).select_by_visible_text(option)

    def open_job(self, job):
        self.click(f'#jobs a[data-job="{job}"]')
        self.wait_for("#job-facts", "State")

    def close_job(self):
        self.click("#close")
        wait_until(lambda: not self.is_shown("#job"))

    def offer_token(self, token):
        if not self.is_shown("#sign-in"):
            self.click("#job-sign-in" if self.is_shown("#job") else "#account")
        self.type_into("#token", token + Keys.ENTER)

    def sign_in(self, token):
        self.offer_token(token)
        self.wait_for("#account", "Sign out")

    def photograph(self, name):
        folder = ROOT / "build" / "screenshots"
        folder.mkdir(exist_ok=True)
        self.assertTrue(self.browser.save_screenshot(str(folder / f"{name}.png")))
