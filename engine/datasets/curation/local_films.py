"""One hospital's films while a model is adapted to it. Those that were chosen teach, the rest test.

The choice is kept as the films' roles, in one action, which can be undone.
"""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass

from sqlalchemy import Select, func, select

from db.tables import Action, Edit, Image, Object, Picture
from db.words import Layout, Role, Status
from db.workspace import Workspace
from engine.basics.batches import in_batches
from engine.basics.wording import counted
from engine.datasets.curation.grouping import stored_groups
from engine.datasets.curation.history import Done, Recorder
from engine.datasets.curation.objects import HAS_LABEL, live_objects
from engine.datasets.pictures.regions import Region

VERB = "choose films to adapt on"
CHECKED_ON = 30  # patients besides the chosen ones, who are read to test the adapted model


@dataclass(frozen=True)
class Patient:
    """A group of local films, and the one that stands for it."""

    image_ids: list[int]
    image_id: int
    region: Region
    is_read: bool


@dataclass(frozen=True)
class LocalFilms:
    """The patients of one source. Their order goes by their pixels' hashes, and so is random."""

    chosen: list[Patient]
    others: list[Patient]

    @property
    def to_read(self) -> list[int]:
        """List the unread chosen films, and enough of the others to test on, mixed."""
        if not self.chosen:
            return []
        lacking = max(0, CHECKED_ON - sum(each.is_read for each in self.others))
        teach, test = ([p for p in some if not p.is_read] for some in (self.chosen, self.others))
        return sorted(each.image_id for each in teach + test[:lacking])


def images_moved_to_adapt() -> Select[int]:
    """Select the ids of the images whose role a choice of films has set."""
    edits = select(Edit.subject_id).join(Action)
    return edits.where(Action.verb == VERB, Edit.subject == Image.__tablename__)


def local_films(workspace: Workspace, dataset_id: int, source: str) -> LocalFilms:
    """Read a source's patients, but for those who also have films from elsewhere."""
    columns = (Image.id, Image.role, Image.created_at, Picture.digest, Picture.file, HAS_LABEL)
    query = live_objects(dataset_id, *columns).join(Picture).order_by(Picture.digest, Image.id)
    here = select(Image.id).filter_by(dataset_id=dataset_id, source=source)
    choices = images_moved_to_adapt().where(Edit.subject_id.in_(here))
    elsewhere = live_objects(dataset_id, Image.id).where(Image.source.is_distinct_from(source))
    with workspace.db.read() as session:
        groups = stored_groups(session, dataset_id)
        shared = {groups[key] for key in session.scalars(elsewhere)}
        chosen_at = session.scalar(choices.with_only_columns(func.max(Action.at)))
        films = defaultdict(list)
        for row in session.execute(query.where(Image.id.in_(here), Object.status == Status.ACTIVE)):
            if groups[row.id] not in shared:
                films[groups[row.id]].append(row)
    chosen, others = [], []
    for rows in films.values():
        first = max(rows, key=lambda row: row[-1])  # one that is read, if any is
        region = Region(Layout.FILM, first.digest, first.file, None, None)
        patient = Patient([row.id for row in rows], first.id, region, bool(first[-1]))
        if chosen_at is None or any(row.role is Role.TEST for row in rows):
            others.append(patient)
        elif patient.is_read or first.created_at <= chosen_at:  # and not merely imported since
            chosen.append(patient)
    return LocalFilms(chosen, others) if others else LocalFilms([], chosen)


def films_to_read(workspace: Workspace, dataset_id: int) -> list[int]:
    """List what is left to read, for every source whose films have been chosen."""
    moved = Image.id.in_(images_moved_to_adapt())
    query = select(Image.source).where(Image.dataset_id == dataset_id, moved).distinct()
    with workspace.db.read() as session:
        sources = sorted(filter(None, session.scalars(query)))
    return [key for each in sources for key in local_films(workspace, dataset_id, each).to_read]


def keep_choice(
    workspace: Workspace, dataset_id: int, local: LocalFilms, more: Collection[int], user_id: int
) -> Done:
    """Choose the patients at these places among the others. The rest then only test."""
    roles = {
        key: Role.TEACH if place in more else Role.TEST
        for place, patient in enumerate(local.others)
        for key in patient.image_ids
    }
    with workspace.db.write() as session:
        recorder = Recorder(session, dataset_id, user_id, VERB)
        for some in in_batches(roles):
            for image in session.scalars(select(Image).where(Image.id.in_(some), ~Image.deleted)):
                recorder.change(image, role=roles[image.id])
        return recorder.done(
            f"Chose the films of {counted(len(more), 'patient')} to teach. Those of the other "
            f"{len(local.others) - len(more):,} now only test."
        )
