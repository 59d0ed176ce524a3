"""Headless Chromium, with a watch on all that its page complains of or asks for."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager

from playwright.sync_api import ConsoleMessage, Page, Request, expect, sync_playwright

from server import PATIENCE

QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
]


class Watch:
    """Collects console errors, which include breaches of the content policy, and requests to other hosts."""

    def __init__(self, page: Page, origin: str) -> None:
        self.origin = origin
        self.faults: list[str] = []
        page.on("console", self.on_console)
        page.on("request", self.on_request)
        page.on("pageerror", lambda error: self.faults.append(f"uncaught: {error.stack}"))

    def on_console(self, message: ConsoleMessage) -> None:
        if message.type == "error":
            self.faults.append(message.text)

    def on_request(self, request: Request) -> None:
        if not request.url.startswith(self.origin + "/"):
            self.faults.append(f"a request to {request.url}")

    def check(self, *provoked: str) -> None:
        """Fails on any fault since the last check but those that the step provoked."""
        faults, self.faults = self.faults, []
        unexpected = [fault for fault in faults if not any(text in fault for text in provoked)]
        assert not unexpected, "\n".join(unexpected)


@contextmanager
def open_page() -> Iterator[Page]:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET, timeout=PATIENCE * 1000)
        page = browser.new_page(viewport={"width": 1280, "height": 800}, timezone_id="UTC")
        page.set_default_timeout(PATIENCE * 1000)
        expect.set_options(timeout=PATIENCE * 1000)
        yield page
        browser.close()
