"""The job that suggests masks: from an object's box where it has one, and else by a search."""

from contextlib import suppress
from typing import Any, TypeAlias

from sqlalchemy import select

from db.errors import UserError
from db.tables import Image, Object, Picture
from db.words import Author, JobKind, JobState, Lane, Layout, Search
from db.workspace import Workspace
from engine.basics.progress import Progress, silent
from engine.datasets.curation.datasets import get_dataset
from engine.datasets.curation.history import Recorder
from engine.datasets.curation.mask_jobs import SearchOptions, SearchResult, awaiting_search
from engine.datasets.curation.mask_review import accept_masks, count_masks, suggested_masks
from engine.datasets.curation.objects import objects_of, suggested_columns
from engine.datasets.pictures.regions import Region
from engine.datasets.pictures.stored import load_pixels
from engine.ml.heads.kit import Kit
from engine.ml.masks.rle import Box
from engine.ml.segmenters.contract import Prompt, Proposal, Segmenter
from engine.ml.segmenters.registry import DEFAULT_SEGMENTER, load_segmenter
from engine.platform.jobs import queue
from engine.platform.jobs.queue import JobInfo
from engine.training.features import FeatureStore
from engine.training.finder import Finder
from engine.training.kits import kit_of
from engine.training.model_files import read_model
from engine.training.outlines import Outliner
from engine.training.records import model_in_use


def run_segment_job(workspace: Workspace, job: JobInfo, progress: Progress) -> SearchResult:
    options = SearchOptions.model_validate(job.options)
    awaiting = select(Image.id).where(awaiting_search(job.dataset_id)).order_by(Image.id)
    with workspace.db.read() as session:
        image_ids = list(session.scalars(awaiting))
    if image_ids:
        progress("Loading the segmenter", 0)
        segmenter = load_segmenter(options.segmenter, workspace.models_folder, progress)
        searcher = Searcher(workspace, job.dataset_id, options.user_id, segmenter)
        if options.segmenter == DEFAULT_SEGMENTER:
            searcher = ModelsSearcher(workspace, job.dataset_id, options.user_id, segmenter)
        for done, image_id in enumerate(image_ids):
            progress("Looking for masks", done / len(image_ids))
            searcher.search(image_id)
            if done + 1 < len(image_ids) and _is_in_the_way(workspace, options):
                raise queue.GiveWay
    counts = count_masks(workspace, job.dataset_id)
    if options.accept:
        everything = suggested_masks(workspace, job.dataset_id, doubtful_too=True)
        accept_masks(workspace, job.dataset_id, everything, [], options.user_id)
    suggested = counts.good + counts.doubtful
    return SearchResult(
        suggested=suggested,
        doubtful=counts.doubtful,
        accepted=suggested if options.accept else 0,
        not_found=counts.not_found,
    )


def _kit_in_use(workspace: Workspace, dataset_id: int) -> Kit | None:
    """Give the items that the dataset's model knows, so that they can guide the search."""
    with workspace.db.read() as session:
        dataset = get_dataset(session, dataset_id)
    run = model_in_use(workspace, dataset)
    with suppress(UserError):  # a damaged model must not keep masks from being suggested
        return kit_of(read_model(workspace, run.id)) if run else None
    return None


def _is_in_the_way(workspace: Workspace, options: SearchOptions) -> bool:
    """Whether a job that someone is waiting for is queued behind this search."""
    return any(
        job.kind is not JobKind.SEGMENT
        or (SearchOptions.model_validate(job.options).asked_for and not options.asked_for)
        for job in queue.active(workspace)
        if job.state is JobState.QUEUED and job.kind.lane is Lane.SHORT
    )


# The masks for a photo's objects, by their ids, and those of further items.
Suggestions: TypeAlias = tuple[dict[int, Proposal | None], list[Proposal]]


class Searcher:
    def __init__(
        self, workspace: Workspace, dataset_id: int, user_id: int, segmenter: Segmenter
    ) -> None:
        self._workspace, self._dataset_id, self._user_id = workspace, dataset_id, user_id
        self._segmenter = segmenter

    def search(self, image_id: int) -> None:
        with self._workspace.db.read() as session:
            query = select(Image, Picture).join(Picture).where(Image.id == image_id)
            found = session.execute(query.where(awaiting_search(self._dataset_id))).first()
            objects = objects_of(session, image_id)
        if found:  # or else someone has dealt with it meanwhile
            image, picture = found
            self._record(image_id, objects, *self._suggest(image.layout, picture, objects))

    def _suggest(self, layout: Layout, picture: Picture, objects: list[Object]) -> Suggestions:
        scene = self._segmenter.prepare(load_pixels(self._workspace, picture.file))
        if not objects:
            return {}, self._segmenter.find(scene, single=layout is Layout.SINGLE)
        if len(objects) == 1 and objects[0].box is None and objects[0].mask_digest is None:
            return {objects[0].id: next(iter(self._segmenter.find(scene, single=True)), None)}, []
        return {
            row.id: self._segmenter.outline(scene, Prompt(box=Box(*row.box)))
            for row in objects
            if row.box and row.mask_digest is None
        }, []

    def _record(
        self,
        image_id: int,
        before: list[Object],
        for_objects: dict[int, Proposal | None],
        new: list[Proposal],
    ) -> None:
        with self._workspace.db.write() as session:
            image = session.get_one(Image, image_id)
            objects = objects_of(session, image_id)
            image.search = Search.FOUND if new or any(for_objects.values()) else Search.FAILED
            if image.deleted or _shapes(objects) != _shapes(before):
                return  # a person drew on it while the search ran, and their work comes first

            def columns(proposal: Proposal) -> dict[str, Any]:
                return suggested_columns(session, proposal.mask, proposal.confidence)

            recorder = Recorder(
                session, self._dataset_id, self._user_id, "suggest mask", Author.MODEL
            )
            for row in objects:
                if proposal := for_objects.get(row.id):
                    recorder.change(row, **columns(proposal))
            for proposal in sorted(new, key=lambda proposal: proposal.mask.box):
                recorder.create(Object(image_id=image_id, **columns(proposal)))


class ModelsSearcher(Searcher):
    """Suggests what a model would see by itself, so that a run finds the work done."""

    def __init__(
        self, workspace: Workspace, dataset_id: int, user_id: int, segmenter: Segmenter
    ) -> None:
        super().__init__(workspace, dataset_id, user_id, segmenter)
        self._kit = _kit_in_use(workspace, dataset_id)
        self._finder, self._outliner = Finder(FeatureStore(workspace), silent), Outliner(workspace)

    def _suggest(self, layout: Layout, picture: Picture, objects: list[Object]) -> Suggestions:
        if layout is Layout.TABLE and self._kit and not objects:
            pixels = load_pixels(self._workspace, picture.file)
            items = self._finder.find(pixels, self._kit, picture.digest)
            return {}, [item.proposal for item in items]
        if layout is Layout.SINGLE and len(objects) == 1 and objects[0].mask_digest is None:
            (row,) = objects
            box = Box(*row.box) if row.box else None
            region = Region(layout, picture.digest, picture.file, box, None)
            return {row.id: self._outliner.outline(region)}, []
        return super()._suggest(layout, picture, objects)


def _shapes(objects: list[Object]) -> list[object]:
    return [(row.id, row.box, row.mask_digest) for row in objects]
