"""The routes by which a phone teaches items and trains a model."""

from collections.abc import Callable
from typing import Any

from pydantic import BaseModel, FiniteFloat
from starlette.routing import Route

from dashboard.phone.inspection_routes import MAX_PHOTO_MEGABYTES, Nothing
from dashboard.server.addresses import INSPECT_PATH
from dashboard.server.json_route import json_route, upload_route
from dashboard.server.picture_routes import picture_url
from db.errors import UserError
from db.words import UserRole
from db.workspace import Workspace
from engine.datasets.curation.bulk import Selection
from engine.datasets.curation.datasets import Dataset, list_datasets
from engine.datasets.curation.editing import RowId
from engine.inference.assist.assistant import Assistant
from engine.inference.learning import items, retraining
from engine.inference.learning.lessons import waiting_lessons
from engine.inference.recognition.checklists import list_checklists
from engine.ml.segmenters.contract import Click, Prompt
from engine.platform.jobs.presence import describe_progress

PATH = f"{INSPECT_PATH}/teach"


class Named(BaseModel):
    name: str


class OfKit(BaseModel):
    dataset: RowId


class OfItem(OfKit, Named):
    pass


class OfPhoto(OfKit):
    image: RowId


class Tap(OfPhoto):
    x: FiniteFloat  # in the stored picture's pixels
    y: FiniteFloat


def teaching_routes(assistant: Assistant) -> list[Route]:
    def outline(body: OfPhoto, workspace: Workspace, user_id: int) -> None:
        proposal = assistant.outline_region(items.region_of(workspace, body.image))
        items.keep_outline(workspace, body.image, proposal, user_id)

    def tap(body: Tap, workspace: Workspace, user_id: int) -> None:
        click = Prompt((Click(body.x, body.y, True),))
        if not (
            mask := assistant.outline(items.region_of(workspace, body.image).picture_digest, click)
        ):
            raise UserError("Nothing could be outlined there. Tap the middle of the item.")
        items.correct_outline(workspace, body.image, mask, user_id)

    answers: dict[str, tuple[type[BaseModel], Callable[..., object]]] = {
        "kits": (Nothing, lambda _, workspace, __: _kits(workspace)),
        "start": (Named, lambda body, ws, user_id: items.start_kit(ws, body.name, user_id).id),
        "kit": (OfKit, _show_kit),
        "newer": (OfKit, _newer_model),
        "item": (OfItem, _show_item),
        "outline": (OfPhoto, outline),
        "tap": (Tap, tap),
        "remove": (OfPhoto, _remove),
        "train": (OfKit, _train),
        "checklist": (OfKit, _first_checklist),
    }
    return [
        *(json_route(f"{PATH}/{name}", *answer) for name, answer in answers.items()),
        upload_route(f"{PATH}/photo", OfItem, _add_photo, UserRole.ANNOTATOR, MAX_PHOTO_MEGABYTES),
    ]


def _kits(workspace: Workspace) -> list[Dataset]:
    return [dataset for dataset in list_datasets(workspace) if dataset.traits.has_tables]


def _kit(workspace: Workspace, body: OfKit) -> Dataset:
    if dataset := next((each for each in _kits(workspace) if each.id == body.dataset), None):
        return dataset
    raise UserError("There is no such kit.")


def _show_kit(body: OfKit, workspace: Workspace, user_id: int) -> dict[str, Any]:
    dataset = _kit(workspace, body)
    models, waiting = retraining.models_of(workspace, dataset), waiting_lessons(workspace, dataset)
    known = set(models.in_use.class_ids if models.in_use else ())
    job = models.training and models.training.job
    return {
        "name": dataset.name,
        "items": [
            vars(item) | {"ready": item.ready, "known": item.id in known}
            for item in retraining.item_readiness(workspace, dataset)
        ],
        "model": models.sentence,
        "inUse": models.in_use is not None,
        "newer": models.newer is not None,
        "failure": models.failure,
        "training": job and {"done": job.progress, "status": describe_progress(workspace, job)},
        "lessons": waiting.sentences if waiting.inspections or waiting.kept_back else [],
        "news": bool(waiting.inspections) or retraining.has_news(workspace, dataset, models),
        "hasChecklist": bool(list_checklists(workspace, dataset)),
    }


def _newer_model(body: OfKit, workspace: Workspace, user_id: int) -> str | None:
    models = retraining.models_of(workspace, _kit(workspace, body))
    return models.sentence if models.newer else None


def _show_item(body: OfItem, workspace: Workspace, user_id: int) -> dict[str, Any]:
    dataset = _kit(workspace, body)
    class_id = items.find_item(workspace, dataset, body.name)
    photos = items.item_photos(workspace, dataset, class_id) if class_id else []
    different = items.different_photos(workspace, dataset).get(class_id or 0, 0)
    return {
        "prompt": items.prompt_after(len(photos)),
        "different": different,
        "needed": retraining.photos_needed(workspace, dataset),
        "advised": len(items.PROMPTS),
        "photos": [
            {
                "image": photo.image_id,
                "size": photo.size,
                "searched": photo.searched,
                "outlined": photo.mask_digest is not None,
                "thumbnail": picture_url(
                    photo.picture_digest, "thumbnail", None, photo.mask_digest
                ),
                "whole": picture_url(photo.picture_digest, "screen", None, photo.mask_digest),
            }
            for photo in photos
        ],
    }


def _add_photo(query: OfItem, data: bytes, workspace: Workspace, user_id: int) -> None:
    items.add_item_photo(workspace, _kit(workspace, query), query.name, data, user_id)


def _remove(body: OfPhoto, workspace: Workspace, user_id: int) -> str:
    return Selection(workspace, _kit(workspace, body).id, [body.image], user_id).delete().sentence


def _train(body: OfKit, workspace: Workspace, user_id: int) -> str:
    return " ".join(retraining.teach_and_train(workspace, _kit(workspace, body), user_id)[1])


def _first_checklist(body: OfKit, workspace: Workspace, user_id: int) -> int:
    return items.first_checklist(workspace, _kit(workspace, body), user_id).id
