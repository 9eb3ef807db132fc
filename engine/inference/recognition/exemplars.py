"""Teaches a segmenter what to look for, from the masks that people have finished."""

from collections.abc import Sequence

from sqlalchemy import exists, or_, select

from db.tables import Image, Object, Picture
from db.words import Layout
from db.workspace import Workspace
from engine.datasets.curation.objects import MASK_IS_SUGGESTED, objects_of
from engine.datasets.pictures.regions import load_masks
from engine.datasets.pictures.stored import load_pixels
from engine.ml.segmenters.contract import Exemplar, Segmenter

EXEMPLARS = 8


class ExemplarSource:
    def __init__(self, workspace: Workspace, dataset_id: int, segmenter: Segmenter) -> None:
        self._workspace, self._dataset_id, self._segmenter = workspace, dataset_id, segmenter
        self._exemplars: dict[tuple[str, ...], Exemplar] = {}

    def exemplars(self, layout: Layout) -> Sequence[Exemplar]:
        """From finished photos: of the same layout if there are any, and the latest first."""
        has_object = exists().where(Object.image_id == Image.id, ~Object.deleted)
        unfinished = has_object.where(or_(Object.mask_digest.is_(None), MASK_IS_SUGGESTED))
        query = (
            select(Image.id, Picture.file)
            .join(Picture)
            .where(Image.dataset_id == self._dataset_id, ~Image.deleted, has_object, ~unfinished)
            .order_by(Image.layout != layout, Image.id.desc())
            .limit(EXEMPLARS)
        )
        photos = []
        with self._workspace.db.read() as session:
            for image_id, file in session.execute(query).all():
                digests = [row.mask_digest for row in objects_of(session, image_id)]
                photos.append((file, load_masks(session, list(filter(None, digests)))))
        known, self._exemplars = self._exemplars, {}
        for file, masks in photos:
            key = (file, *masks)
            if key not in known:
                scene = self._segmenter.prepare(load_pixels(self._workspace, file))
                known[key] = self._segmenter.learn(scene, list(masks.values()))
            self._exemplars[key] = known[key]
        return list(self._exemplars.values())
