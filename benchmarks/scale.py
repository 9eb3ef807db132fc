"""`python -m benchmarks.scale [COUNT...] [--folder FOLDER] [--only PART...]`: jobs and pages.

The films are noise and their features made up. With a folder, each count's workspace is kept in it,
so that the parts can be run one at a time: films, features, check, run and pages.
"""

import argparse
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import delete

from benchmarks import made_up
from benchmarks.command import peak_megabytes, wardlens
from benchmarks.pages import VIEWS, time_pages
from db.tables import Compared, Job
from db.words import JobKind
from db.workspace import Workspace
from engine.datasets.curation.datasets import find_dataset
from engine.training.records import list_runs


def films(folder: Path, count: int) -> None:
    if not folder.exists():
        made_up.fill_films(made_up.hurry(workspace := Workspace(folder)), count)
        workspace.db.close()


def features(folder: Path, count: int) -> None:
    made_up.fill_features(made_up.hurry(workspace := Workspace(folder)))
    workspace.db.close()


def check(folder: Path, count: int) -> None:
    """Time a first check, which includes the search for copies."""
    with closing(Workspace(folder).db) as database, database.write() as session:
        session.execute(delete(Compared))
        session.execute(delete(Job).filter_by(kind=JobKind.AUDIT))
    _job(folder, count, "audit", made_up.FILMS)


def run(folder: Path, count: int) -> None:
    _job(folder, count, "train", made_up.FILMS, "--positive", "ill")


def _job(folder: Path, count: int, *command: str) -> None:
    with peak_megabytes() as peak:
        _, seconds = wardlens(folder, *command)
    print(f"{count:,} films, {command[0]}: {seconds:.0f} s, {peak[0]:.0f} MB", flush=True)


def pages(folders: dict[int, Path], users: list[str], visits: int) -> None:
    """Print a table for each user, with a column for each count. Missing runs are made up."""
    for folder in folders.values():
        workspace = made_up.hurry(Workspace(folder))
        runs = list_runs(workspace, find_dataset(workspace, made_up.FILMS))
        for _ in range(2 - sum(each.has_results for each in runs)):
            made_up.make_up_run(workspace)
        workspace.db.close()
    for user in users:
        each = [time_pages(f, as_member=user == "member", visits=visits) for f in folders.values()]
        print(f"\nAs the {user}. Seconds: later visits (the first, and the server's CPU for it)")
        _row("Films", [f"{count:,}" for count in folders])
        for name in VIEWS:
            times = [timings[name] for timings, _ in each]
            _row(name, [f"{t.later:.2f} ({t.first:.2f}, {t.first_cpu:.2f})" for t in times])
        _row("The server's peak", [f"{peak:.0f} MB" for _, peak in each])


def _row(title: str, cells: list[str]) -> None:
    print(f"{title:32}", *(f"{cell:>20}" for cell in cells), flush=True)


JOBS = {part.__name__: part for part in (films, features, check, run)}
PARTS, USERS = [*JOBS, "pages"], ["owner", "member"]

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("counts", nargs="*", type=int, default=[5_000, 500_000])
    parser.add_argument("--folder", type=Path)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--users", nargs="+", choices=USERS, default=USERS)
    parser.add_argument("--visits", type=int, default=4, help="of each page")
    asked = parser.parse_args()
    with TemporaryDirectory() as temporary:
        kept = {count: (asked.folder or Path(temporary)) / str(count) for count in asked.counts}
        for size, place in kept.items():
            for part in filter(asked.only.__contains__, JOBS):
                JOBS[part](place, size)
        if "pages" in asked.only:
            pages(kept, asked.users, asked.visits)
