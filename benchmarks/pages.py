"""Times every page in Chromium, as the owner and as a member who cannot see another dataset."""

import time
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import psutil
from playwright.sync_api import Page

from benchmarks import made_up
from benchmarks.browser import served
from db.workspace import Workspace
from engine.platform.people.access import new_link_secret
from engine.platform.people.links import sign_in_link

PATIENCE = 30  # seconds
# Each view's address, and what it shows last besides its script's end.
TILE, CHART = ".tile img", ".js-plotly-plot"
VIEWS = {
    "Home": ("?", "text=labelled"),
    "Import": ("import?", "input[type=file]"),
    "Gallery": ("gallery?", TILE),
    "Gallery, last page": ("gallery?page=999999", TILE),
    "Gallery, a class and a source": ("gallery?class=2&source=B&page=999999", TILE),
    "Gallery, unlabelled": ("gallery?state=unlabelled", "text=fits this filter"),
    "Gallery, burned-in text": ("gallery?state=burned_in", "text=fits this filter"),
    "Gallery, a patient": ("gallery?patient=7", TILE),
    "Gallery, classes": ("gallery?view=classes", "text=Change a class"),
    "Gallery, history": ("gallery?view=history", "text=the newest first"),
    "Gallery, bin": ("gallery?view=bin", "text=The bin is empty"),
    "Annotate": ("annotate?", "text=Nothing is waiting"),
    "Annotate, all films": ("annotate?queue=all", "#queue img"),
    "Read": ("read?", "text=has none yet"),
    "Check": ("check?", "text=/Check the dataset|The map/"),
    "Train": ("train?", "text=Earlier runs"),
    "Results": ("results?", CHART),
    "Results, a cell": ("results?cell=0-0", CHART),
    "Results, threshold": ("results?part=threshold", "text=Missed here"),
    "Results, by source": ("results?part=by", "text=Divide the films by"),
    "Results, methods": ("results?part=methods", "text=Each method, on"),
    "Results, verdicts": ("results?part=verdicts", "text=confidently missed"),
    "Review": ("review?", "text=again with these fixes"),
    "Review, a source": ("review?source=B", "text=again with these fixes"),
    "Review, doubtful labels": ("review?view=doubts", "text=again with these fixes"),
    "Compare": ("compare?", TILE),
    "Compare, each class": ("compare?part=classes", CHART),
    "Compare, curves": ("compare?part=curves", CHART),
    "Compare, two runs": ("compare?view=runs", "text=Settings that differ"),
    "Use": ("use?", "text=no diagnostic device"),
    "Settings": ("settings?", "text=You are signed in"),
}
# Goes to an address as Back does, so that Streamlit's own code is not loaded again.
GO = """address => new Promise(done => {
  const app = document.querySelector("[data-testid=stApp]");
  new MutationObserver((_, watching) => {
    if (app.dataset.testScriptState === "notRunning") done(watching.disconnect());
  }).observe(app, { attributeFilter: ["data-test-script-state"] });
  History.prototype.pushState.call(history, null, "", address);
  dispatchEvent(new PopStateEvent("popstate"));
})"""


@dataclass(frozen=True)
class Timing:
    first: float  # seconds, since the server started
    first_cpu: float  # of the server
    later: float  # the median, or the first again if there was no other visit


def time_pages(folder: Path, *, as_member: bool, visits: int) -> tuple[dict[str, Timing], float]:
    """Start a server and visit each view. Returns the times, and the server's peak megabytes."""
    workspace, timings = Workspace(folder), {}
    with served(folder) as site:
        if as_member:
            secret = new_link_secret(workspace, made_up.member(workspace))
            site.page.goto(sign_in_link(site.url, secret))
            site.page.locator(".stButton").first.wait_for()
        server = psutil.Process(site.pid)
        peak = 0
        for name, (address, last) in VIEWS.items():
            each = [_visit(site.page, server, address, last) for _ in range(visits)]
            timings[name] = Timing(*each[0], median(seconds for seconds, _ in each[1:] or each))
            peak = max(peak, _peak_bytes(server))
    return timings, peak / 2**20


def _visit(page: Page, server: psutil.Process, address: str, last: str) -> tuple[float, float]:
    page.evaluate(GO, "/inspections" if "settings" in address else "/settings")
    started, spent = time.perf_counter(), sum(server.cpu_times()[:2])
    page.evaluate(GO, f"/{address}&dataset=1")
    while not page.locator(last).count():
        time.sleep(0.01)  # Playwright's own wait looks less and less often
        if time.perf_counter() - started > PATIENCE:
            raise TimeoutError(f"/{address} shows: {page.inner_text('body')}")
    return time.perf_counter() - started, sum(server.cpu_times()[:2]) - spent


def _peak_bytes(process: psutil.Process) -> int:
    """Read the most that a process has held, where Linux says so, or else what it holds now."""
    status = Path(f"/proc/{process.pid}/status")
    if not status.exists():
        return int(process.memory_info().rss)
    return 1024 * int(status.read_text().partition("VmHWM:")[2].split()[0])
