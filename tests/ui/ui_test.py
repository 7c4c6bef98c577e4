"""Uses the web UI as an operator would: in a browser, against a real cluster and a real local run."""

import contextlib
import json
import os
import re
import signal
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any

from browser import PATIENCE_SECONDS, Browser, wait_for
from selenium.webdriver.common.keys import Keys

MARKUP = "<img src=x onerror=alert(1)><b id=\"injected\">&amp;'/#?"
VERDICT = ".verdict .badge"
STATUS = ".heading .badge"

# Of one chart's canvas: how many pixels are a see-through fill with more of it above and below, unlike a line's edge.
BAND_PIXELS = """
const layers = [...document.querySelectorAll(`[data-chart="${arguments[0]}"] canvas`)];
return layers.reduce((sum, layer) => {
  const { data, width } = layer.getContext("2d").getImageData(0, 0, layer.width, layer.height);
  const isFill = (at) => data[at + 3] > 40 && data[at + 3] < 60 && data[at + 2] > data[at] + 80;
  for (let at = 0; at < data.length; at += 4) sum += isFill(at) && isFill(at - 4 * width) && isFill(at + 4 * width);
  return sum;
}, 0);
"""


def number_in(text: str) -> float:
    match = re.search(r"([\d,.]+)([KM]?)", text)
    return float(match[1].replace(",", "")) * {"": 1, "K": 1e3, "M": 1e6}[match[2]] if match else 0


class Pages(unittest.TestCase):
    """Each test also holds the page to loading nothing from elsewhere, and to a clean console."""

    browser: Browser
    url = ""
    token = ""

    @classmethod
    def setUpClass(cls) -> None:
        cls.browser = Browser()
        cls.addClassCleanup(cls.browser.close)

    def setUp(self) -> None:
        self.has_failing_requests = False
        self.browser.emulate()

    def tearDown(self) -> None:
        self.browser.driver.get("about:blank")
        console, requests = self.browser.take_console(), self.browser.take_requests()
        self.assertEqual([line for line in console
                          if not (self.has_failing_requests and line["source"] == "network")], [])
        self.assertIn(f"{self.url}/app.js", requests)
        self.assertEqual([url for url in requests if not url.startswith((f"{self.url}/", "data:", "about:"))], [])

    def sign_in(self, token: str = "") -> None:
        self.browser.open(f"{self.url}/#token={token or self.token}")

    def figure(self, label: str, part: str = "value") -> float:
        return number_in(self.browser.find(f'[data-figure="{label}"] .{part}').text)

    def see_numbers_move(self) -> None:
        for _ in range(2):
            before = self.figure("Input", "note")
            wait_for("more input", lambda: self.figure("Input", "note") > before)

    def open_tab(self, title: str) -> None:
        self.browser.click(".tabs a", title)
        self.browser.find(".tabs [aria-current]", title)

    def confirm(self, verb: str) -> None:
        self.browser.click(".heading button:not([aria-disabled])", verb)
        self.browser.click("dialog button.primary", verb)
        wait_for("the dialog to close", lambda: self.browser.count("dialog") == 0)


class Cluster(Pages):
    home = ""

    @classmethod
    def bora(cls, *arguments: str) -> Any:
        done = subprocess.run([os.environ["BORA_PROGRAM"], *arguments], env={**os.environ, "BORA_HOME": cls.home},
                              capture_output=True, text=True, timeout=PATIENCE_SECONDS)
        if done.returncode != 0:
            raise AssertionError(f"bora {' '.join(arguments)}: {done.stderr}")
        return json.loads(done.stdout) if "--json" in arguments else None

    @classmethod
    def setUpClass(cls) -> None:
        super().setUpClass()
        cls.home = cls.enterClassContext(tempfile.TemporaryDirectory())
        cls.addClassCleanup(cls.bora, "cluster", "down")
        cls.bora("cluster", "up", "--supervisors", "2")
        cls.bora("submit", os.environ["MARKET"], "--name", "market", "--", MARKUP)
        ui = cls.bora("ui", "--json")
        cls.url, cls.token = ui["url"], ui["token"]

    def topologies(self) -> list[str]:
        return [topology["name"] for topology in self.bora("list", "--json")]

    def remove(self, name: str) -> None:
        if name in self.topologies():
            self.bora("kill", name, "-w", "0")

    def open_topology(self, name: str = "market", token: str = "") -> None:
        self.sign_in(token)
        self.browser.click("tbody a", name)
        self.browser.find(".node", "enrich")

    def tab_to(self, text: str) -> None:
        for _ in range(60):
            self.browser.press(Keys.TAB)
            if self.browser.run("return document.activeElement.textContent").startswith(text):
                return
        self.fail(f"the Tab key never reached '{text}'")

    def test_a_slow_bolt_is_named_and_a_rebalance_speeds_it_up(self) -> None:
        browser = self.browser
        self.bora("submit", os.environ["MARKET"], "--name", "slow")
        self.addCleanup(self.remove, "slow")
        self.open_topology("slow")
        self.see_numbers_move()
        browser.find(VERDICT, "Bottleneck: enrich")
        wait_for("rates on the edges", lambda: min(map(number_in, browser.texts(".edge .rate")), default=0) > 0)
        browser.click('.node.bottleneck[data-component="enrich"]', "Bottleneck")
        # One executor sleeps for 4 ms a tuple, so on no machine can it pass 250 a second.
        wait_for("its rate", lambda: 0 < self.figure("Executed") <= 260)

        browser.click("button", "Rebalance")
        browser.find("dialog[open]")
        self.assertEqual(browser.focused().get_attribute("name"), "executors:enrich")
        workers = browser.find('dialog [name="workers"]')
        workers.clear()
        workers.send_keys("99", Keys.ENTER)
        self.has_failing_requests = True
        browser.find("dialog [role=alert]", "not 99")
        for name, value in ("workers", "2"), ("executors:enrich", "8"):
            field = browser.find(f'dialog [name="{name}"]')
            field.clear()
            field.send_keys(value)
        browser.click("dialog button.primary")
        browser.find(".toast", "Rebalancing slow")
        wait_for("eight executors", lambda: browser.count('[aria-label="Executors"] tbody tr') == 8)
        wait_for("the gain", lambda: self.figure("Executed") > 300)

        self.confirm("Kill")
        browser.find(".empty", "There is no topology “slow”")
        self.assertEqual(self.topologies(), ["market"])

    def test_the_autoscalers_steps_are_listed(self) -> None:
        self.bora("submit", os.environ["MARKET"], "--name", "elastic", "-c", "topology.autoscale.max.executors=2",
                  "-c", "topology.autoscale.settling.secs=1")
        self.addCleanup(self.remove, "elastic")
        self.open_topology("elastic")
        self.open_tab("Autoscaling")
        self.assertIn("busy", self.browser.find("tbody tr", "enrich1 → 2").text)

    def test_estimates_have_bands_and_a_goal(self) -> None:
        browser = self.browser
        self.open_topology()
        browser.find(".card header", "Goal: ")
        browser.find('[data-chart="Worst relative error"] .entry', "goal2%")
        wait_for("sampling", lambda: 0 < number_in(browser.find('[data-chart="Sampling rate"] .entry b').text) < 100)
        browser.click('[data-chart="Estimate"] option', "GLOBEX")
        legend = browser.find('[data-chart="Estimate"] .entry', " to ").text
        value, low, high = (float(number) for number in re.findall(r"\d+\.?\d*", legend))
        self.assertTrue(100 < low < value < high < 180, legend)
        wait_for("a band", lambda: browser.run(BAND_PIXELS, "Estimate") > 100)
        self.assertEqual(browser.run(BAND_PIXELS, "Sampling rate"), 0)

    def test_the_cluster_workers_and_checkpoints_are_listed(self) -> None:
        browser = self.browser
        self.sign_in()
        browser.find('[aria-label="Nimbuses"]', "Leader")
        self.assertEqual(browser.count('[aria-label="Supervisors"] tbody tr'), 2)
        browser.click("tbody a", "market")
        self.open_tab("Workers")
        wait_for("two workers", lambda: browser.texts("tbody .badge") == ["●Active"] * 2)
        self.open_tab("Checkpoints")
        wait_for("a checkpoint", lambda: self.figure("Committed") > 0)
        self.open_tab("Autoscaling")
        browser.find(".empty", "No steps")
        self.open_tab("Components")
        browser.click(".segments a", "All time")
        wait_for("counts and not rates", lambda: "/s" not in browser.find('[aria-label="Bolts"] tbody').text)

    def test_peek_shows_tuples_exactly(self) -> None:
        browser = self.browser
        self.open_topology()
        self.open_tab("Peek")
        browser.find(".tuples td", '"GLOBEX"')
        browser.click("button", "Pause")
        self.assertEqual(browser.texts(".tuples thead th")[3:], ["id", "ticker", "price"])
        ids = [int(text) for text in browser.texts(".tuples td:nth-child(4)")]
        self.assertGreaterEqual(min(ids), 2**62)
        self.assertEqual(len(set(ids)), len(ids), "as doubles, neighbours would be equal")
        browser.click("button", "Resume")
        wait_for("newer tuples", lambda: int(browser.texts(".tuples td:nth-child(4)")[0]) > max(ids))

    def test_markup_stays_text(self) -> None:
        browser = self.browser

        def see(selector: str, text: str = MARKUP) -> None:
            browser.find(selector, text)
            self.assertEqual(browser.count("#injected, main img, dialog img"), 0)

        self.open_topology()
        see('[data-chart="Estimate"] option', MARKUP[:20])
        see(".node")
        browser.click("button", "Rebalance")
        see("dialog label")
        browser.press(Keys.ESCAPE)
        browser.click(".node", MARKUP)
        see(".toolbar h2")
        see('[aria-label="Output streams"]')
        see('[aria-label="Its own metrics"]')
        browser.click("a", "Peek at its tuples")
        see(".tuples thead")
        see(".tuples td code", json.dumps(MARKUP))
        self.open_tab("Errors")
        see(".errors pre", f"reported {MARKUP}")
        self.open_tab("Logs")
        browser.find("input[type=search]").send_keys("logged <img")
        see(".log", f"logged {MARKUP}")
        self.assertTrue(all("logged" in line for line in browser.texts(".log > div")))

    def test_the_keyboard_is_enough(self) -> None:
        browser = self.browser
        self.sign_in()
        browser.find("tbody a", "market")
        self.tab_to("market")
        browser.press(Keys.ENTER)
        browser.find(".heading button:not([aria-disabled])", "Deactivate")
        self.tab_to("Kill")
        browser.press(Keys.ENTER)
        self.assertEqual(browser.focused().text, "Cancel")
        browser.press(Keys.ESCAPE)
        wait_for("the focus to return", lambda: browser.focused().text == "Kill")

        self.tab_to("Deactivate")
        for verb, status in ("Deactivate", "Inactive"), ("Activate", "Active"):
            browser.press(Keys.ENTER)
            self.tab_to(verb)
            browser.press(Keys.ENTER)
            browser.find(STATUS, status)
            wait_for("the dialog to close", lambda: browser.count("dialog") == 0)

        self.tab_to("enrich")
        browser.press(Keys.ENTER)
        browser.find(".toolbar h2", "enrich")
        browser.find('[data-chart="Throughput"] canvas')
        self.tab_to("All time")
        browser.press(Keys.TAB, Keys.ARROW_LEFT)
        browser.find('[data-chart="Throughput"] time')

    def test_polls_leave_focus_selection_and_scrolling_alone(self) -> None:
        browser = self.browser
        browser.emulate(height=500)
        self.open_topology()
        browser.find('[data-chart="Estimate"] select')
        node = browser.find(".node", "enrich")
        browser.run("arguments[0].focus(); scrollTo(0, 60); getSelection().selectAllChildren(arguments[1])",
                    node, browser.find('[data-figure="Acked"] .note'))
        state = "return [document.activeElement, scrollY, String(getSelection())]"
        selected = browser.run(state)[2]
        self.assertIn("in all", selected)
        self.see_numbers_move()
        self.assertEqual(browser.run(state), [node, 60, selected])
        browser.find(".freshness", "Selection held")

    def test_it_is_dark_on_request_and_fits_a_phone(self) -> None:
        browser = self.browser

        def is_dark() -> bool:
            style = "const style = getComputedStyle(document.body); return [style.backgroundColor, style.color]"
            background, text = map(number_in, (color.replace(",", " ") for color in browser.run(style)))
            return background < text

        self.open_topology()
        self.assertFalse(is_dark())
        browser.emulate(scheme="dark", width=400)
        self.assertTrue(is_dark())
        browser.click('[name="theme"] option', "Light")
        self.assertFalse(is_dark())
        browser.driver.refresh()
        browser.find(".node")
        self.assertFalse(is_dark())
        browser.click('[name="theme"] option', "Auto")
        for title, content in ("Overview", "canvas"), ("Components", "td"), ("Errors", "pre"), ("Logs", ".log"):
            self.open_tab(title)
            browser.find(content)
            self.assertLessEqual(browser.run("return document.documentElement.scrollWidth"), 400, title)

    def test_it_says_when_its_data_is_stale(self) -> None:
        browser = self.browser
        self.has_failing_requests = True
        self.open_topology()
        daemons = self.bora("cluster", "status", "--json")["daemons"]
        nimbus = next(daemon["pid"] for daemon in daemons if daemon["role"] == "nimbus")
        os.kill(nimbus, signal.SIGSTOP)
        try:
            self.assertIn("These figures are from", browser.find(".alerts", "Stale data").text)
            browser.find(".freshness", "Stale")
            self.assertGreater(self.figure("Input", "note"), 0)
        finally:
            os.kill(nimbus, signal.SIGCONT)
        browser.find(".freshness", "Live")
        self.assertEqual(browser.texts(".alerts"), [""])
        self.see_numbers_move()

    def test_it_says_when_a_worker_is_silent(self) -> None:
        browser = self.browser
        self.open_topology()
        self.open_tab("Workers")
        pids = '[aria-label="Workers"] tbody td:nth-child(4)'
        worker = int(wait_for("a pid", lambda: number_in(browser.find(pids).text)))
        os.kill(worker, signal.SIGSTOP)
        try:
            browser.find("main .notice", "A worker has not been heard from")
            browser.find(".freshness", "Stale")
        finally:
            with contextlib.suppress(ProcessLookupError):  # its supervisor may have replaced it
                os.kill(worker, signal.SIGCONT)
        browser.find(".freshness", "Live")

    def test_signing_in_and_out(self) -> None:
        browser = self.browser
        self.has_failing_requests = True
        self.sign_in()
        browser.find("h1", "Cluster")
        self.assertEqual(browser.driver.current_url, f"{self.url}/#/")
        browser.click("button", "Sign out")
        browser.driver.refresh()
        browser.find("form", "bora ui")
        browser.press("0" * 64, Keys.ENTER)
        browser.find("form", "The token was refused")
        browser.find("#token").send_keys(f"{self.url}/#token={self.token}", Keys.ENTER)
        browser.find("tbody a", "market")

    def test_a_read_only_token_is_offered_only_what_works(self) -> None:
        browser = self.browser
        self.open_topology(token=self.bora("ui", "--read-only", "--json")["token"])
        browser.find(".bar", "Read-only")
        self.assertEqual(browser.texts(".tabs a"), ["Overview", "Components", "Workers", "Checkpoints", "Autoscaling"])
        self.assertEqual(browser.count("main button"), 0)
        browser.run("location.hash += '/logs'")
        browser.find(".empty", "needs the admin token")


class LocalRun(Pages):
    def start(self, topology: str, argument: str) -> subprocess.Popen[bytes]:
        log = Path(self.enterContext(tempfile.TemporaryDirectory())) / "log"
        command = [os.environ["BORA_PROGRAM"], "run", topology, "--ui", "--", argument]
        run = self.enterContext(
            subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=self.enterContext(log.open("w"))))
        self.addCleanup(run.kill)
        link = wait_for("the link", lambda: re.search(r"(http://\S+)/#token=(\w{64})", log.read_text()))
        self.url, self.token = link[1], link[2]
        self.sign_in()
        return run

    def test_a_finished_run_shows_its_whole_life(self) -> None:
        lines = Path(self.enterContext(tempfile.TemporaryDirectory())) / "lines"
        lines.write_text("to be or not\n" * 1234)
        self.start("word_count", str(lines))
        self.browser.find(".card header", "of the whole run")
        self.browser.find('[data-figure="Acked"] .note', "1,234 in all")
        self.browser.find('[data-figure="Complete latency"] .note', "median")

    def test_a_local_run_can_be_watched_and_ended(self) -> None:
        browser = self.browser
        run = self.start(os.environ["MARKET"], MARKUP)
        browser.find(".crumbs", "Local run")
        self.see_numbers_move()
        browser.find(VERDICT, "Bottleneck: enrich")
        self.assertEqual(browser.texts(".heading button"), ["Deactivate", "Kill"])
        for title, selector, text in (("Peek", ".tuples", "GLOBEX"), ("Errors", ".errors", f"reported {MARKUP}"),
                                      ("Logs", ".log", f"logged {MARKUP}")):
            self.open_tab(title)
            browser.find(selector, text)
        self.confirm("Deactivate")
        browser.find(STATUS, "Inactive")

        self.has_failing_requests = True
        self.confirm("Kill")
        self.assertEqual(run.wait(PATIENCE_SECONDS), 0)
        browser.find(".alerts", "The run may have ended")


if __name__ == "__main__":
    unittest.main()
