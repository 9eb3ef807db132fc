"""Teaches a segmenter what to look for, from the masks that people have finished."""

from collections.abc import Sequence

from sqlalchemy import exists, or_, select

from db.tables import Image, Object, Picture
from db.words import Layout
from db.workspace import Workspace
from engine.curation.objects import MASK_IS_SUGGESTED, load_masks, objects_of
from engine.pictures.stored import load_pixels
from engine.segmenters.contract import Lesson, Segmenter

LESSONS = 8


class Teacher:
    def __init__(self, workspace: Workspace, dataset_id: int, segmenter: Segmenter) -> None:
        self._workspace, self._dataset_id, self._segmenter = workspace, dataset_id, segmenter
        self._lessons: dict[tuple[str, ...], Lesson] = {}

    def lessons(self, layout: Layout) -> Sequence[Lesson]:
        """From finished photos: of the same layout if there are any, and the latest first."""
        has_object = exists().where(Object.image_id == Image.id, ~Object.deleted)
        unfinished = has_object.where(or_(Object.mask_digest.is_(None), MASK_IS_SUGGESTED))
        query = (
            select(Image.id, Picture.file)
            .join(Picture)
            .where(Image.dataset_id == self._dataset_id, ~Image.deleted, has_object, ~unfinished)
            .order_by(Image.layout != layout, Image.id.desc())
            .limit(LESSONS)
        )
        photos = []
        with self._workspace.db.read() as session:
            for image_id, file in session.execute(query).all():
                digests = [row.mask_digest for row in objects_of(session, image_id)]
                photos.append((file, load_masks(session, list(filter(None, digests)))))
        known, self._lessons = self._lessons, {}
        for file, masks in photos:
            key = (file, *masks)
            if key not in known:
                scene = self._segmenter.prepare(load_pixels(self._workspace, file))
                known[key] = self._segmenter.learn(scene, list(masks.values()))
            self._lessons[key] = known[key]
        return list(self._lessons.values())
