"""`python -m benchmarks.scale [COUNT...] [--folder FOLDER] [--only PART...]`: jobs and pages.

The films are noise and their features made up. With a folder, each count's workspace is kept in it,
so that the parts can be run one at a time: films, features, check, run and pages.
"""

import argparse
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks import made_up
from benchmarks.browser import served
from benchmarks.command import peak_megabytes, wardlens
from db.workspace import Workspace

# Each page's name, and the last thing that it shows.
PAGES = {
    "Gallery": ".tile img",
    "Annotate": "#end:visible >> text=Nothing is waiting",
    "Results": "table",
    "Review": "text=Train again with these fixes",
}
VISITS = 9


def films(folder: Path, count: int) -> None:
    if not folder.exists():
        made_up.fill_films(made_up.hurry(workspace := Workspace(folder)), count)
        workspace.db.close()


def features(folder: Path, count: int) -> None:
    made_up.fill_features(made_up.hurry(workspace := Workspace(folder)))
    workspace.db.close()


def check(folder: Path, count: int) -> None:
    _job(folder, count, "audit", made_up.FILMS)


def run(folder: Path, count: int) -> None:
    _job(folder, count, "train", made_up.FILMS, "--positive", "ill")


def _job(folder: Path, count: int, *command: str) -> None:
    with peak_megabytes() as peak:
        _, seconds = wardlens(folder, *command)
    print(f"{count:,} films, {command[0]}: {seconds:.0f} s, {peak[0]:.0f} MB", flush=True)


def pages(folder: Path, count: int) -> None:
    with served(folder) as site:
        for name, last in PAGES.items():
            times = []
            for _ in range(1 + VISITS):
                site.page.get_by_role("link", name="Settings").click()
                site.page.get_by_text("You are signed in").wait_for()
                site.page.wait_for_timeout(700)
                started = time.perf_counter()
                site.page.get_by_role("link", name=name).click()
                while not site.page.locator(last).first.is_visible():
                    time.sleep(0.01)  # Playwright's own wait looks less and less often
                times.append(time.perf_counter() - started)
            print(
                f"{count:,} films, {name}: {median(times[1:]):.2f} s, and {times[0]:.1f} s the "
                "first time",
                flush=True,
            )


PARTS: dict[str, Callable[[Path, int], None]] = {
    part.__name__: part for part in (films, features, check, run, pages)
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("counts", nargs="*", type=int, default=[5_000, 500_000])
    parser.add_argument("--folder", type=Path)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    asked = parser.parse_args()
    for size in asked.counts:
        with TemporaryDirectory() as temporary:
            for name in asked.only:
                PARTS[name]((asked.folder or Path(temporary)) / str(size), size)
