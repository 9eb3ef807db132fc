"""Made-up films and features, written straight into a workspace a batch at a time."""

import hashlib
import io
import sqlite3
from collections.abc import Iterator
from typing import Any

import numpy as np
from PIL import Image as Pillow
from sqlalchemy import event, insert, select

from db import tables as t
from db.words import (
    Author,
    JobKind,
    JobState,
    Kind,
    Layout,
    Origin,
    Outcome,
    Role,
    Split,
    UserRole,
    Verdict,
)
from db.workspace import Workspace
from engine.analysis.ahead import work_ahead_of_job
from engine.analysis.results.objects import load_objects
from engine.basics.batches import in_batches
from engine.basics.progress import silent
from engine.datasets.curation.catalogue import catalogue_of
from engine.datasets.curation.datasets import ensure_dataset, find_dataset
from engine.datasets.pictures.regions import Region
from engine.ml.masks.feature_specs import FILM
from engine.ml.masks.film_specs import ZONES
from engine.platform.jobs import queue
from engine.platform.people.accounts import add_account, find_account
from engine.platform.people.members import Grant
from engine.training.feature_cache import forget_all_but
from engine.training.features import FeatureStore
from engine.training.launch import start_run
from engine.training.recipes import RunRequest
from engine.training.records import get_run, list_runs

FILMS, CLASSES = "films", ("clear", "ill")
MEMBER, METHOD = "member", "weighted_logistic"
SIDE = 32
FILES = 1000  # on disk, which the pictures share in turn
BATCH = 10_000
ILL_SHARE, ILL_SHIFT = 0.1, 0.04  # the shift of each feature, in standard deviations


def hurry(workspace: Workspace) -> Workspace:
    """Let this process write without waiting for the disk."""

    def configure(connection: sqlite3.Connection, _record: object) -> None:
        for pragma in ("synchronous=OFF", "secure_delete=OFF", "cache_size=-600000"):
            connection.execute(f"PRAGMA {pragma}")

    if workspace.db.is_sqlite:
        workspace.db.close()
        event.listen(workspace.db.engine, "connect", configure)
    return workspace


def noise_pictures(workspace: Workspace, count: int, rng: np.random.Generator) -> list[str]:
    """Store so many pictures of noise, each with a sketch of its own, and give their digests."""
    files = [_noise_file(workspace, rng) for _ in range(min(count, FILES))]
    digests = []
    for numbers in in_batches(range(count), BATCH):
        sketches = [rng.bytes(SIDE * SIDE) for _ in numbers]
        rows = [
            {"digest": hashlib.sha256(sketch).hexdigest(), "file": files[n % FILES]}
            | {"width": SIDE, "height": SIDE, "bits": 8, "sketch": sketch}
            for n, sketch in zip(numbers, sketches, strict=True)
        ]
        _insert(workspace, {t.Picture: rows})
        digests += [str(row["digest"]) for row in rows]
    return digests


def fill_films(workspace: Workspace, count: int) -> None:
    """Import films into an empty workspace: two a patient, from three sources, a tenth of them ill.

    They count as searched for text and for copies.
    """
    rng, owner = np.random.default_rng(0), workspace.owner_id
    dataset = ensure_dataset(workspace, FILMS, Kind.RADIOGRAPH, owner)
    ours = {"dataset_id": dataset.id}
    with workspace.db.write() as session:
        session.add_all(t.Class(name=name, colour=n, **ours) for n, name in enumerate(CLASSES))
        session.add(t.Import(user_id=owner, options={}, **ours))
        session.add(t.Action(user_id=owner, author=Author.PERSON, verb="import", **ours))
    film = ours | {"layout": Layout.FILM, "role": Role.TEACH, "view": "PA", "text_searched": True}
    for batch in in_batches(enumerate(noise_pictures(workspace, count, rng), 1), BATCH):
        ill = (rng.random(len(batch)) < ILL_SHARE).tolist()
        rows: dict[type[t.Base], list[dict[str, Any]]] = {
            t.Image: [
                film
                | {"picture_digest": digest, "patient": f"{n // 2}", "source": "ABC"[n // 2 % 3]}
                for n, digest in batch
            ],
            t.Object: [
                {"key": f"{n:09}", "image_id": n, "class_id": 1 + is_ill}
                | {"label_origin": Origin.IMPORTED}
                for (n, _), is_ill in zip(batch, ill, strict=True)
            ],
            t.ImportedFile: [
                {"import_id": 1, "name": f"{n}.png", "outcome": Outcome.ADDED, "image_id": n}
                for n, _ in batch
            ],
            t.Edit: [
                {"action_id": 1, "subject": subject, "subject_id": n, "before": {}, "after": {}}
                for n, _ in batch
                for subject in ("images", "objects")
            ],
            t.Compared: [ours | {"picture_digest": digest} for _, digest in batch],
        }
        _insert(workspace, rows)
    catalogue_of(workspace, dataset.id)  # as an import does at its end


def fill_features(workspace: Workspace) -> None:
    """Replace the cached features by noise, which is shifted a little for the ill films."""
    forget_all_but(workspace, [])
    store, rng = FeatureStore(workspace), np.random.default_rng(1)
    for regions, ill in _films(workspace):
        # Uniform noise with a standard deviation of 1, which is far quicker to draw than normal.
        vectors = (rng.random((len(ill), store.network.zones_width), np.float32) - 0.5) * 12**0.5
        vectors[ill] += ILL_SHIFT
        store.cache.write(regions, vectors, ZONES)
        store.cache.write(regions, vectors[:, : store.network.width], FILM)


def make_up_run(workspace: Workspace) -> None:
    """Add a finished run on the last one's snapshot, with an AUROC of about 0.92."""
    dataset = find_dataset(workspace, FILMS)
    if runs := list_runs(workspace, dataset):
        run = get_run(workspace, _copy_of_run(workspace, runs[0].id))
    else:
        run = start_run(workspace, dataset, RunRequest(positive="ill"), workspace.owner_id)
    objects, rng = load_objects(workspace, run).columns, np.random.default_rng(run.id)
    leads = 2 * (objects.class_id == 2) - 1 + rng.normal(size=len(objects.class_id))
    chances, folds = 1 / (1 + np.exp(-2 * leads)), objects.group_id // 2 % 5 + 1
    same = {
        "run_id": run.id,
        "method": METHOD,
        "split": Split.OUT_OF_FOLD,
        "verdict": Verdict.CHECK,
    }
    films = zip(objects.object_id.tolist(), folds.tolist(), chances.tolist(), strict=True)
    for batch in in_batches(films, BATCH):
        rows = [
            {"object_id": key, "image_id": key, "fold": fold, "predicted": int(chance > 0.5)}
            | {"scores": [1 - chance, chance], "reliability": abs(2 * chance - 1)}
            | same
            for key, fold, chance in batch
        ]
        _insert(workspace, {t.Prediction: rows})
    with workspace.db.write() as session:
        session.get_one(t.Run, run.id).main_method = METHOD
    work_ahead_of_job(workspace, run.job.id, silent)
    queue.change(workspace, run.job, state=JobState.DONE)


def member(workspace: Workspace) -> int:
    """Find or add an annotator who sees the films, but not a second dataset."""
    with workspace.db.read() as session:
        if account := find_account(session, MEMBER):
            return account.id
    ensure_dataset(workspace, "hidden", Kind.RADIOGRAPH, workspace.owner_id)
    grant = Grant(frozenset([find_dataset(workspace, FILMS).id]))
    return add_account(workspace, MEMBER, UserRole.ANNOTATOR, None, workspace.owner_id, grant)


def _copy_of_run(workspace: Workspace, run_id: int) -> int:
    with workspace.db.write() as session:
        row = dict(session.execute(select(t.Run.__table__).filter_by(id=run_id)).mappings().one())
        job_id = queue.add(session, JobKind.TRAIN, row["dataset_id"])
        session.add(copy := t.Run(**row | {"id": None, "job_id": job_id, "in_use": False}))
        session.flush()
        return copy.id


def _films(workspace: Workspace) -> Iterator[tuple[list[Region], np.ndarray]]:
    query = select(t.Picture.digest, t.Picture.file, t.Object.class_id).select_from(t.Object)
    with workspace.db.read() as session:
        films = session.execute(query.join(t.Image).join(t.Picture).order_by(t.Object.id)).all()
    for batch in in_batches(films, BATCH):
        regions = [Region(Layout.FILM, digest, file, None, None) for digest, file, _ in batch]
        yield regions, np.array([film.class_id == 2 for film in batch])


def _noise_file(workspace: Workspace, rng: np.random.Generator) -> str:
    pixels = rng.integers(0, 255, (SIDE, SIDE), dtype=np.uint8)
    Pillow.fromarray(pixels).save(file := io.BytesIO(), "PNG")
    path = workspace.images.path(workspace.images.name_for(file.getvalue(), ".png"))
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(file.getvalue())
    return path.name


def _insert(workspace: Workspace, rows: dict[type[t.Base], list[dict[str, Any]]]) -> None:
    with workspace.db.write() as session:
        for table, some in rows.items():
            session.connection().execute(insert(table), some)
