"""The real server, and a signed-in page of it in headless Chromium."""

import re
import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from benchmarks.command import WARDLENS

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-gpu"]


@dataclass(frozen=True)
class Served:
    page: Page
    url: str
    seconds_to_start: float  # from the command to a home page with its first button
    pid: int  # the server's


@contextmanager
def served(workspace: Path) -> Iterator[Served]:
    command = [str(WARDLENS), "--workspace", str(workspace), "serve", "--no-browser", "--port", "0"]
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        page = browser.new_page(viewport={"width": 1440, "height": 900})
        page.set_default_timeout(600_000)
        started = time.perf_counter()
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                lines = server.stdout or ()
                link = next(found[0] for line in lines if (found := re.search(r"http://\S+", line)))
                page.goto(link)
                page.locator(".stButton").first.wait_for()
                seconds = time.perf_counter() - started
                yield Served(page, link.split("/sign-in")[0], seconds, server.pid)
            finally:
                server.terminate()
