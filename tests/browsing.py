"""A real headless Chromium, at the size of a desktop or of a phone."""

import contextlib
import os
import shutil
import tempfile
import time

from selenium import webdriver

CHROMIUM, DRIVER = shutil.which("chromium") or shutil.which("google-chrome"), shutil.which("chromedriver")
DESKTOP, PHONE, SIDEWAYS = (1280, 800), (390, 664), (844, 340)  # what a phone's own bars leave of its screen
SMALL_SIDEWAYS = 667, 320
_FLAGS = "headless disable-gpu disable-background-networking disable-component-update disable-sync disable-quic"


def until(found, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := found()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result


class Browser(webdriver.Chrome):
    def be(self, size=DESKTOP, language="en", *, scale=1, motion=False):
        width, height = size
        metrics = {"width": width, "height": height, "deviceScaleFactor": scale, "mobile": min(size) < 500}
        metrics |= {"screenWidth": width, "screenHeight": height}
        self.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
        self.execute_cdp_cmd("Emulation.setTouchEmulationEnabled", {"enabled": metrics["mobile"]})
        self.execute_cdp_cmd("Emulation.setUserAgentOverride", {"userAgent": "Chromium", "acceptLanguage": language})
        features = [{"name": "prefers-reduced-motion", "value": "no-preference" if motion else "reduce"}]
        self.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})

    def each(self, selector, value="textContent"):
        return self.execute_script(
            f"return [...document.querySelectorAll(arguments[0])].map((one) => one.{value})", selector
        )

    def text(self, selector):
        return " ".join(self.each(selector))

    def wait_for_text(self, selector, text):
        until(lambda: text in self.text(selector))

    def faults_of_layout(self):
        """Text under 12 px, controls under 44 px, words of a name split, and the felt or the bar off the screen."""
        return self.execute_script("""
            const all = (selector) => [...document.querySelectorAll(selector)].filter((one) => one.checkVisibility());
            const box = (one) => one.getBoundingClientRect();
            const hasText = (one) => [...one.childNodes].some((node) => node.nodeType === 3 && node.data.trim());
            const side = (one) => Math.round(Math.min(box(one).width, box(one).height));
            const least = (one) => (one.matches(".slot") && screen.height <= 320 ? 36 : 44); // a tap only lifts a card
            const isSplit = (node) => {
              const range = new Range();
              range.selectNode(node);
              return new Set([...range.getClientRects()].map(({ y }) => y)).size > 1;
            };
            const faults = {
              split: all("bdi, bdi *").filter((one) => [...one.childNodes].some((node) => node.data && isSplit(node))),
              tiny: all("body *").filter((one) => hasText(one) && parseFloat(getComputedStyle(one).fontSize) < 12),
              wide: all("dialog").filter((one) => one.scrollWidth > one.clientWidth),
              cramped: all("button:enabled, a, summary").filter((one) => side(one) < least(one)),
              outside: all(".hand .card, .plate > *, .outcome, #bar, #controls > *, #header > *").filter((one) =>
                box(one).left < 0 || box(one).right > screen.width || box(one).bottom + scrollY > screen.height + 1),
            };
            return Object.keys(faults).flatMap((kind) => faults[kind].map((one) => `${kind}: ${one.textContent}`));
        """)

    def cards(self, place=""):
        return self.each(f"#felt {place} [data-card]", "dataset.card")

    def offers(self, key):
        return bool(self.each(f"[data-key='{key}']:not(:disabled)"))

    def middle(self, target):
        """Of a control, by its key or a selector, once it is there and nothing covers it."""
        selector = target if " " in target else f"[data-key='{target}']:not(:disabled)"
        script = """
            const control = document.querySelector(arguments[0]);
            control?.scrollIntoView({ block: "nearest" });
            const box = control?.getBoundingClientRect();
            const point = box && { x: box.x + box.width / 2, y: box.y + box.height / 2 };
            return point && control.contains(document.elementFromPoint(point.x, point.y)) && point;
        """
        return until(lambda: self.execute_script(script, selector))

    def click(self, target, times=1):
        point = target if isinstance(target, dict) else self.middle(target)
        for count in range(1, times + 1):
            for kind in ("mousePressed", "mouseReleased"):
                event = {"type": kind, "button": "left", "clickCount": count, **point}
                self.execute_cdp_cmd("Input.dispatchMouseEvent", event)

    def tap(self, target):
        for kind, points in (("touchStart", [self.middle(target)]), ("touchEnd", [])):
            self.execute_cdp_cmd("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})

    def press(self, *keys):
        self.switch_to.active_element.send_keys(*keys)


@contextlib.contextmanager
def chromium():
    options = webdriver.ChromeOptions()
    options.binary_location = CHROMIUM
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    as_root = ["no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        for flag in [*_FLAGS.split(), "no-first-run", "hide-scrollbars", f"user-data-dir={profile}", *as_root]:
            options.add_argument(f"--{flag}")
        with Browser(options, webdriver.ChromeService(DRIVER)) as browser:
            yield browser
