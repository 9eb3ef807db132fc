"""One change to many images. Each is a single action, and is undone as one."""

from collections.abc import Collection, Iterator
from typing import Any

from sqlalchemy import Select, select
from sqlalchemy.orm import Session

from db.tables import Image, Object
from db.words import Layout, Role, Status
from db.workspace import Workspace
from engine.basics.batches import in_batches
from engine.basics.wording import counted, tidy
from engine.datasets.curation.classes import ClassFinder, live_class
from engine.datasets.curation.findings import NOT_READ, State
from engine.datasets.curation.history import Done, Recorder
from engine.datasets.curation.labels import give_label
from engine.datasets.curation.objects import live_objects

FREE_OF_TEXT: dict[str, Any] = {"burned_in": False, "text_boxes": None}


class Selection:
    """Some images of one dataset, and the user who acts on them."""

    def __init__(
        self, workspace: Workspace, dataset_id: int, image_ids: Collection[int], user_id: int
    ) -> None:
        self._workspace, self._dataset_id = workspace, dataset_id
        self._image_ids, self._user_id = sorted(image_ids), user_id

    def label(self, name: str, state: State | None = State.PRESENT) -> Done:
        """Give images one class, or a finding's state. Tables are skipped: their objects differ."""
        with self._workspace.db.write() as session:
            recorder = self._recorder(session, "label")
            class_id = ClassFinder(recorder).find_or_create(name)
            is_table = Image.layout == Layout.TABLE
            tables = list(self._selected(session, self._images(Image.id).where(is_table)))
            singles = self._objects().where(~is_table)
            give_label(recorder, self._selected(session, singles), class_id, state)
            labelled = set(self._selected(session, singles.with_only_columns(Image.id)))
            passed = f" Passed over {counted(len(tables), 'table')}: label those in Annotate."
            count = counted(len(labelled), "image")
            name = live_class(session, self._dataset_id, class_id).name  # it may have been merged
            said = "" if state is State.PRESENT else f": {state or NOT_READ}"
            return recorder.done(f'Labelled {count} "{name}"{said}.{passed if tables else ""}')

    def exclude(self) -> Done:
        return self._set_status(
            "exclude", Status.EXCLUDED, "Excluded {} from training and testing."
        )

    def include(self) -> Done:
        return self._set_status("include", Status.ACTIVE, "Included {} again.")

    def set_source(self, source: str) -> Done:
        return self._change_images(
            "set source", "Set the source of {}.", source=tidy(source) or None
        )

    def set_role(self, role: Role) -> Done:
        return self._change_images("set role", f"Set {{}} to {role}.", role=role)

    def mark_burned_in(self, has_text: bool) -> Done:
        sentence = f"Marked {{}} as {'having' if has_text else 'free of'} burned-in text."
        values = {"burned_in": True} if has_text else FREE_OF_TEXT
        return self._change_images("mark text", sentence, **values)

    def delete(self) -> Done:
        return self._change_images("delete", "Moved {} to the bin.", deleted=True)

    def _set_status(self, verb: str, status: Status, sentence: str) -> Done:
        with self._workspace.db.write() as session:
            recorder = self._recorder(session, verb)
            rows = self._selected(session, self._objects())
            changed = {row.image_id for row in rows if recorder.change(row, status=status)}
            return recorder.done(sentence.format(counted(len(changed), "image")))

    def _change_images(self, verb: str, sentence: str, **values: Any) -> Done:
        with self._workspace.db.write() as session:
            recorder = self._recorder(session, verb)
            images = self._selected(session, self._images(Image))
            changed = sum(recorder.change(image, **values) for image in images)
            return recorder.done(sentence.format(counted(changed, "image")))

    def _recorder(self, session: Session, verb: str) -> Recorder:
        return Recorder(session, self._dataset_id, self._user_id, verb)

    def _images(self, what: Any) -> Select[*tuple[Any, ...]]:
        return select(what).where(Image.dataset_id == self._dataset_id, ~Image.deleted)

    def _objects(self) -> Select[*tuple[Any, ...]]:
        return live_objects(self._dataset_id, Object)

    def _selected(self, session: Session, query: Select[*tuple[Any, ...]]) -> Iterator[Any]:
        """Run a query on the selected images, holding only a batch of rows at a time."""
        for some in in_batches(self._image_ids):
            yield from session.scalars(query.where(Image.id.in_(some))).all()
