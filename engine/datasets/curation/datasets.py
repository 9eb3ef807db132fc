"""Creating, finding and counting datasets."""

from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from db import tables
from db.errors import UserError
from db.tables import Object
from db.visibility import NO_SUCH_DATASET
from db.words import Kind
from db.workspace import Workspace
from engine.basics.wording import listed, tidy
from engine.datasets.curation.catalogue import Flag, catalogue_of
from engine.datasets.curation.objects import HAS_LABEL, live_objects
from engine.datasets.kinds import TRAITS, Traits
from engine.platform.people.members import admit_creator

MAX_NAME_LENGTH = 80


@dataclass(frozen=True)
class Dataset:
    id: int
    name: str
    kind: Kind
    synthetic: bool
    suggest_labels: bool = False
    suggest_on_test_images: bool = False
    has_findings: bool = False  # a film has several, in place of one class

    @property
    def traits(self) -> Traits:
        return TRAITS[self.kind]

    @property
    def image_noun(self) -> str:
        return self.traits.image_noun

    @property
    def object_noun(self) -> str:
        return self.traits.object_noun


@dataclass(frozen=True)
class Contents:
    images: int
    tables: int
    test_images: int
    objects: int
    labelled: int


def list_datasets(workspace: Workspace) -> list[Dataset]:
    with workspace.db.read() as session:
        return _all(session)


def get_dataset(session: Session, dataset_id: int) -> Dataset:
    if (row := session.get(tables.Dataset, dataset_id)) is None:
        raise UserError(NO_SUCH_DATASET)
    return _value(row)


def dataset_named(workspace: Workspace, name: str) -> Dataset | None:
    return _named(list_datasets(workspace), name)


def find_dataset(workspace: Workspace, name: str) -> Dataset:
    datasets = list_datasets(workspace)
    if dataset := _named(datasets, name):
        return dataset
    others = (
        f"there is {listed([d.name for d in datasets])}" if datasets else "import some images first"
    )
    raise UserError(f'No dataset is called "{name}": {others}.')


def ensure_dataset(
    workspace: Workspace,
    name: str,
    kind: Kind | None,
    user_id: int,
    *,
    synthetic: bool = False,
    only_new: bool = False,
) -> Dataset:
    """Find the dataset of this name, or create it if `kind` is given."""
    name = tidy(name)
    if not 0 < len(name) <= MAX_NAME_LENGTH:
        raise UserError(f"Give the dataset a name of 1 to {MAX_NAME_LENGTH} characters.")
    with workspace.db.write() as session:
        if dataset := _named(_all(session), name):
            if only_new:
                raise UserError(name_is_taken(dataset))
            if kind not in (None, dataset.kind):
                raise UserError(f'"{dataset.name}" already exists, and its kind is {dataset.kind}.')
            return dataset
        if kind is None:
            raise UserError(
                f'No dataset is called "{name}": to create it, give its kind, {" or ".join(Kind)}.'
            )
        if dataset_named(workspace.unrestricted(), name):
            raise UserError(f'The name "{name}" cannot be used: type another.')
        suggest = TRAITS[kind].suggest_labels
        row = tables.Dataset(
            name=name, kind=kind, created_by=user_id, synthetic=synthetic, suggest_labels=suggest
        )
        session.add(row)
        session.flush()
        admit_creator(session, row)
        return _value(row)


def name_is_taken(dataset: Dataset) -> str:
    return f'There is a dataset called "{dataset.name}" already: choose it, or type another name.'


def set_label_suggestions(
    workspace: Workspace, dataset_id: int, *, on: bool, on_test_images: bool
) -> None:
    with workspace.db.write() as session:
        row = session.get_one(tables.Dataset, dataset_id)
        row.suggest_labels, row.suggest_on_test_images = on, on_test_images


def set_has_findings(session: Session, dataset_id: int, has_findings: bool) -> None:
    """Choose between one class and several findings a film, while the dataset has no labels."""
    row = session.get_one(tables.Dataset, dataset_id)
    if row.has_findings == has_findings:
        return
    if not TRAITS[row.kind].has_positive_class:
        raise UserError("Only a dataset of radiographs can have several findings an image.")
    if holds_labels(session, dataset_id):
        has = "several findings" if row.has_findings else "one class"
        raise UserError(f'"{row.name}" has {has} a film already: use a new dataset.')
    row.has_findings = has_findings


def choose_labelling(workspace: Workspace, dataset_id: int, has_findings: bool) -> str:
    with workspace.db.write() as session:
        set_has_findings(session, dataset_id, has_findings)
    return f"A film now has {'several findings' if has_findings else 'one class'}."


def holds_labels(session: Session, dataset_id: int) -> bool:
    return session.scalar(live_objects(dataset_id, Object.id).where(HAS_LABEL).limit(1)) is not None


def count_contents(workspace: Workspace, dataset: Dataset) -> Contents:
    catalogue = catalogue_of(workspace, dataset.id)
    return Contents(
        images=len(catalogue.images()),
        tables=len(catalogue.images(catalogue.has(Flag.TABLE))),
        test_images=len(catalogue.images(catalogue.has(Flag.TEST))),
        objects=catalogue.count(Flag.OBJECT),
        labelled=catalogue.count(Flag.LABELLED),
    )


def _all(session: Session) -> list[Dataset]:
    return [_value(row) for row in session.scalars(select(tables.Dataset).order_by("id"))]


def _named(datasets: list[Dataset], name: str) -> Dataset | None:
    return next((d for d in datasets if d.name.casefold() == tidy(name).casefold()), None)


def _value(row: tables.Dataset) -> Dataset:
    return Dataset(
        row.id,
        row.name,
        row.kind,
        row.synthetic,
        row.suggest_labels and not row.has_findings,
        row.suggest_on_test_images,
        row.has_findings,
    )
