"""One change to many images. Each is a single action, and is undone as one."""

from collections.abc import Collection
from typing import Any

from sqlalchemy import select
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
            tables = {image.id for image in self._images(session) if image.layout is Layout.TABLE}
            rows = [row for row in self._objects(session) if row.image_id not in tables]
            give_label(recorder, rows, class_id, state)
            passed = f" Passed over {counted(len(tables), 'table')}: label those in Annotate."
            count = counted(len({row.image_id for row in rows}), "image")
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
            changed = {
                r.image_id for r in self._objects(session) if recorder.change(r, status=status)
            }
            return recorder.done(sentence.format(counted(len(changed), "image")))

    def _change_images(self, verb: str, sentence: str, **values: Any) -> Done:
        with self._workspace.db.write() as session:
            recorder = self._recorder(session, verb)
            changed = sum(recorder.change(image, **values) for image in self._images(session))
            return recorder.done(sentence.format(counted(changed, "image")))

    def _recorder(self, session: Session, verb: str) -> Recorder:
        return Recorder(session, self._dataset_id, self._user_id, verb)

    def _images(self, session: Session) -> list[Image]:
        query = select(Image).where(Image.dataset_id == self._dataset_id, ~Image.deleted)
        batches = in_batches(self._image_ids)
        return [row for some in batches for row in session.scalars(query.where(Image.id.in_(some)))]

    def _objects(self, session: Session) -> list[Object]:
        query = live_objects(self._dataset_id, Object)
        batches = in_batches(self._image_ids)
        return [row for some in batches for row in session.scalars(query.where(Image.id.in_(some)))]
