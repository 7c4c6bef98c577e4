"""Headless Chromium, which can reach nothing but loopback."""

import json
import os
import time
from collections.abc import Callable
from typing import Any

from selenium import webdriver
from selenium.common.exceptions import NoSuchElementException, StaleElementReferenceException
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.remote.webelement import WebElement

PATIENCE_SECONDS = 120
FLAGS = [
    "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
    "--disable-component-update", "--disable-sync", "--no-proxy-server", "--disable-dev-shm-usage",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--window-size=1400,1000",
]


def wait_for(what: str, probe: Callable[[], Any]) -> Any:
    """The first value of `probe` that is true."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while time.monotonic() < deadline:
        try:
            if value := probe():
                return value
        except (NoSuchElementException, StaleElementReferenceException):
            pass
        time.sleep(0.1)
    raise AssertionError(f"gave up waiting for {what}")


class Browser:
    def __init__(self) -> None:
        options: Any = webdriver.ChromeOptions()
        for flag in FLAGS + (["--no-sandbox"] if os.geteuid() == 0 else []):
            options.add_argument(flag)
        options.ignore_local_proxy_environment_variables()
        options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
        self.driver: Any = webdriver.Chrome(service=Service("/usr/bin/chromedriver"), options=options)

    def close(self) -> None:
        self.driver.quit()

    def open(self, url: str) -> None:
        """As a new document, even if only the fragment differs."""
        self.driver.get("about:blank")
        self.driver.get(url)

    def run(self, script: str, *arguments: object) -> Any:
        return self.driver.execute_script(script, *arguments)

    def find(self, selector: str, text: str = "") -> WebElement:
        """Waits for an element that has this text in it."""
        script = "return [...document.querySelectorAll(arguments[0])].find((e) => e.textContent.includes(arguments[1]))"
        element: WebElement = wait_for(f"'{text}' in {selector}", lambda: self.run(script, selector, text))
        return element

    def click(self, selector: str, text: str = "") -> None:
        self.find(selector, text).click()

    def texts(self, selector: str) -> list[str]:
        script = "return [...document.querySelectorAll(arguments[0])].map((e) => e.textContent)"
        return list(self.run(script, selector))

    def count(self, selector: str) -> int:
        return len(self.driver.find_elements(By.CSS_SELECTOR, selector))

    def focused(self) -> WebElement:
        element: WebElement = self.driver.switch_to.active_element
        return element

    def press(self, *keys: str) -> None:
        actions: Any = webdriver.ActionChains
        actions(self.driver, duration=0).send_keys(*keys).perform()

    def emulate(self, *, width: int = 1400, height: int = 900, scheme: str = "light", scale: float = 1) -> None:
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride",
                                    {"width": width, "height": height, "deviceScaleFactor": scale, "mobile": False})
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia",
                                    {"features": [{"name": "prefers-color-scheme", "value": scheme}]})

    def take_console(self) -> list[dict[str, str]]:
        """What has been logged since the last call, with violations of the page's policy."""
        return list(self.driver.get_log("browser"))

    def take_requests(self) -> list[str]:
        """The URLs that pages have asked for since the last call."""
        events = (json.loads(entry["message"])["message"] for entry in self.driver.get_log("performance"))
        return [event["params"]["request"]["url"] for event in events if event["method"] == "Network.requestWillBeSent"]
