"""A dataset's objects as rows, pixels, masks and features."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from sqlalchemy import select

from db.errors import UserError
from db.tables import Class, Image, Object, Picture
from db.words import Origin, Role
from db.workspace import Workspace as Store
from engine.api.frames import Row, frame
from engine.basics.progress import Progress
from engine.datasets.curation.classes import finding_names
from engine.datasets.curation.file_names import names_of
from engine.datasets.curation.findings import in_words, states_of
from engine.datasets.curation.grouping import stored_groups
from engine.datasets.curation.near_copies import find_near_copies
from engine.datasets.curation.objects import live_objects
from engine.datasets.curation.snapshots import current_examples
from engine.datasets.pictures.regions import load_masks
from engine.datasets.pictures.stored import load_pixels
from engine.ml.arrays import Bitmap, Pixels
from engine.ml.masks.rle import Box
from engine.training.features import FeatureStore
from engine.training.records import MAX_ID

if TYPE_CHECKING:
    import pandas as pd

COLUMNS = (
    *("object", "image", "file", "label", "status", "role", "group", "source", "view", "device"),
    *("layout", *Box._fields, "label_origin", "mask_origin"),
)
AS_STORED = (
    *(Object.status, Object.label_origin, Object.mask_origin),
    *(Image.source, Image.view, Image.device, Image.layout),
)


def object_table(store: Store, dataset_id: int, progress: Progress) -> "pd.DataFrame":
    find_near_copies(store, dataset_id, progress)
    rows = list(_rows(store, dataset_id))
    columns = dict.fromkeys([*COLUMNS, *(name for row in rows for name in row)])
    return frame(rows, list(columns)).astype(dict.fromkeys(Box._fields, "Int64"))


def _rows(store: Store, dataset_id: int) -> Iterator[Row]:
    columns = (Object.id, Object.image_id, Object.findings, Object.box, Image.columns, *AS_STORED)
    query = live_objects(dataset_id, *columns, Class.name.label("label"))
    query = query.outerjoin(Class, Class.id == Object.class_id).order_by(Object.id)
    tests = select(Image.id).filter_by(dataset_id=dataset_id, role=Role.TEST, deleted=False)
    with store.db.read() as session:
        groups = stored_groups(session, dataset_id)
        names, tested = names_of(session, groups), {groups[key] for key in session.scalars(tests)}
        findings = finding_names(session, dataset_id)
        for item in session.execute(query):
            states = states_of(item.findings)
            yield {
                "object": item.id,
                "image": item.image_id,
                "file": names.get(item.image_id),
                "label": item.label or in_words(item.findings, findings, "|"),
                "role": Role.TEST if groups[item.image_id] in tested else Role.TEACH,
                "group": groups[item.image_id],
                **{column.key: getattr(item, column.key) for column in AS_STORED},
                **{f"finding_{name}": states.get(key) for key, name in findings.items()},
                **(Box(*item.box)._asdict() if item.box else {}),
                **{
                    f"sheet_{name}" if name in COLUMNS else name: value
                    for name, value in (item.columns or {}).items()
                },
            }


def pixels_of(store: Store, dataset_id: int, object_id: int, *, crop: bool) -> Pixels:
    file, box = _read(store, dataset_id, object_id, Picture.file, Object.box)
    pixels = load_pixels(store, file)
    return (pixels[Box(*box).slices] if crop and box else pixels).copy()  # one that can be changed


def mask_of(store: Store, dataset_id: int, object_id: int, *, suggested: bool) -> Bitmap | None:
    digest, origin = _read(store, dataset_id, object_id, Object.mask_digest, Object.mask_origin)
    if digest is None or (origin is Origin.SUGGESTED and not suggested):
        return None
    with store.db.read() as session:
        return load_masks(session, [digest])[digest].decode()


def feature_table(features: FeatureStore, dataset_id: int, progress: Progress) -> "pd.DataFrame":
    import pandas as pd

    with features.workspace.db.read() as session:
        examples, _ = current_examples(session, dataset_id)
    vectors = features.of([example.region for example in examples], progress).vectors
    return pd.DataFrame(vectors, pd.Index([each.object_id for each in examples], name="object"))


def _read(store: Store, dataset_id: int, object_id: int, *columns: Any) -> tuple[Any, ...]:
    query = live_objects(dataset_id, *columns).join(Picture).where(Object.id == int(object_id))
    with store.db.read() as session:
        if not (row := session.execute(query).first() if 0 < object_id <= MAX_ID else None):
            raise UserError(f"This dataset has no object {object_id}.")
    return tuple(row)
