"""`python -m benchmarks.upkeep [COUNT...] [--only STEP...]`: chores on a large dataset.

Each count gets a workspace of made-up films. The steps are taken in turn, through the Python
interface. A time is that of the processor, and in brackets that on the clock.
"""

import argparse
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image
from sqlalchemy import func, select

import wardlens
from benchmarks import made_up
from db.tables import Action
from db.words import ExportFormat
from db.workspace import Workspace
from engine.datasets.curation.undo import undo_action

FEW = 10


def steps(root: Path, files: Path, count: int) -> Iterator[tuple[str, Callable[[], object]]]:
    workspace = wardlens.open(root, quiet=True)
    films, store, rng = workspace.dataset(made_up.FILMS), workspace.store, np.random.default_rng(0)

    def sheet(name: str, header: str, rows: list[str]) -> Path:
        (path := files / f"{name}.csv").write_text("\n".join([header, *rows]), encoding="utf-8")
        return path

    def undo() -> None:
        with store.db.read() as session:
            latest = session.execute(select(func.max(Action.id))).scalar_one()
        undo_action(store, films.info.id, latest, store.owner_id)

    every = range(1, count + 1)
    labels = sheet("all", "file,label", [f"{n}.png,{made_up.CLASSES[n % 10 == 0]}" for n in every])
    scores = sheet("scores", "file,score", [f"{n}.png,{rng.random():.3f}" for n in every])
    some = sheet("some", "file,label", [f"{n}.png,other" for n in every[:FEW]])
    for number in range(FEW):
        Image.fromarray(rng.integers(0, 255, (320, 320), np.uint8)).save(files / f"new{number}.png")
    new = sheet("new", "file,label,patient", [f"new{n}.png,ill,P{n}" for n in range(FEW)])

    yield "plan a sheet of every film", partial(films.add, labels=labels, dry_run=True)
    yield "apply it", partial(films.add, labels=labels)
    yield "score from outside", partial(films.score, scores, positive="ill")
    yield "apply a sheet of ten", partial(films.add, labels=some)
    yield "label ten", partial(films.label, every[-FEW:], "other")
    yield "label all", partial(films.label, every, "other")
    yield "undo that", undo
    for form in ExportFormat:
        yield f"export as {form}", partial(films.export, files / form, form)
    yield "import ten more", partial(films.add, new)
    yield "list the objects", films.objects
    yield "back up", partial(workspace.backup, files / "backup.zip")
    yield "verify", workspace.check
    yield "erase one patient", partial(workspace.erase, "P0", confirm=True)


def main(counts: list[int], only: list[str]) -> None:
    for count in counts:
        with TemporaryDirectory() as temporary:
            (files := Path(temporary) / "files").mkdir()
            filling = made_up.hurry(Workspace(root := Path(temporary) / "workspace"))
            made_up.fill_films(filling, count)
            filling.db.close()
            for name, step in steps(root, files, count):
                if not only or name.split()[0] in only:
                    clock, own = time.perf_counter(), time.process_time()
                    step()
                    clock, own = time.perf_counter() - clock, time.process_time() - own
                    print(f"{count:,} films, {name}: {own:.2f} s ({clock:.2f} s)", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("counts", nargs="*", type=int, default=[5_000, 50_000])
    parser.add_argument("--only", nargs="+", default=[], help="each step's first word")
    asked = parser.parse_args()
    main(asked.counts, asked.only)
