"""The editor's own routes. They stand behind the gate, which checks the session on each request."""

from dataclasses import asdict
from math import inf
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, Field, FiniteFloat, ValidationError
from starlette.routing import Route

from dashboard import palette
from dashboard.server.json_route import json_route, module_route
from dashboard.server.picture_routes import Digest
from db.errors import UserError
from db.words import UserRole
from db.workspace import Workspace
from engine.basics.columns import as_ranges
from engine.datasets.curation import queues
from engine.datasets.curation.classes import list_classes
from engine.datasets.curation.datasets import get_dataset
from engine.datasets.curation.editing import EditorAction, Key, Receipt, RowId, apply_action
from engine.datasets.curation.states import image_states, object_id_of
from engine.datasets.curation.versions import object_history
from engine.datasets.pictures.views import pictures_here
from engine.inference.assist.assistant import Assistant, Attention
from engine.inference.assist.resident import ERASED
from engine.ml.masks.rle import Box
from engine.ml.segmenters.contract import Click, Prompt
from engine.operations.blackout import black_out

CODE = Path(__file__).parent / "code"

Side = Annotated[int, Field(ge=1, le=100_000)]


class QueueRequest(BaseModel):
    dataset: RowId
    queue: queues.Queue


class ImagesRequest(BaseModel):
    dataset: RowId
    images: Annotated[list[RowId], Field(max_length=100)]
    pictures: Annotated[list[Digest], Field(max_length=100)] = []


class SaveRequest(BaseModel):
    actions: list[dict[str, Any]]  # checked one by one, so that a bad one cannot block the rest


class OutlineRequest(BaseModel):
    picture: Digest
    clicks: Annotated[list[tuple[FiniteFloat, FiniteFloat, bool]], Field(max_length=100)] = []
    box: tuple[RowId, RowId, Side, Side] | None = None


class BlackoutRequest(BaseModel):
    picture: Digest
    box: tuple[RowId, RowId, Side, Side]


class HistoryRequest(BaseModel):
    key: Key


def editor_routes(assistant: Assistant) -> list[Route]:
    def queue(body: QueueRequest, workspace: Workspace, user_id: int) -> object:
        _require_dataset(workspace, body.dataset)
        return as_ranges(queues.queue_of(workspace, body.dataset, body.queue))

    def images(body: ImagesRequest, workspace: Workspace, user_id: int) -> object:
        _require_dataset(workspace, body.dataset)
        classes = sorted(list_classes(workspace, body.dataset), key=lambda row: row.digit or inf)
        return {
            "images": [
                asdict(state) for state in image_states(workspace, body.dataset, body.images)
            ],
            "classes": [asdict(c) | {"colour": palette.class_colour(c.colour)} for c in classes],
        }

    def attend(body: ImagesRequest, workspace: Workspace, user_id: int) -> object:
        _require_dataset(workspace, body.dataset)
        pictures = tuple(pictures_here(workspace, body.pictures))
        return asdict(assistant.attend(Attention(body.dataset, tuple(body.images), pictures)))

    def save(body: SaveRequest, workspace: Workspace, user_id: int) -> object:
        return [asdict(_save_one(workspace, action, user_id)) for action in body.actions]

    def outline(body: OutlineRequest, workspace: Workspace, user_id: int) -> object:
        if not (body.clicks or body.box):
            raise UserError("Click on an item, or drag a box around it.")
        if not pictures_here(workspace, [body.picture]):
            raise UserError(ERASED)
        prompt = Prompt(
            tuple(Click(*click) for click in body.clicks), Box(*body.box) if body.box else None
        )
        mask = assistant.outline(body.picture, prompt)
        return mask.counts if mask else None

    def blackout(body: BlackoutRequest, workspace: Workspace, user_id: int) -> object:
        black_out(workspace, body.picture, Box(*body.box), user_id)
        assistant.forget()  # it holds the latest photos in memory
        return None

    def history(body: HistoryRequest, workspace: Workspace, user_id: int) -> object:
        object_id = object_id_of(workspace, body.key)
        versions = object_history(workspace, object_id) if object_id else []
        return [asdict(version) | {"at": version.at.isoformat()} for version in versions]

    return [
        module_route("/editor/code", CODE),
        json_route("/editor/queue", QueueRequest, queue, UserRole.VIEWER),
        json_route("/editor/images", ImagesRequest, images, UserRole.VIEWER),
        json_route("/editor/attend", ImagesRequest, attend),
        json_route("/editor/save", SaveRequest, save),
        json_route("/editor/outline", OutlineRequest, outline),
        json_route("/editor/blackout", BlackoutRequest, blackout, UserRole.ADMINISTRATOR),
        json_route("/editor/history", HistoryRequest, history, UserRole.VIEWER),
    ]


def _require_dataset(workspace: Workspace, dataset_id: int) -> None:
    with workspace.db.read() as session:
        get_dataset(session, dataset_id)


def _save_one(workspace: Workspace, action: dict[str, Any], user_id: int) -> Receipt:
    try:
        return apply_action(workspace, EditorAction.model_validate(action), user_id)
    except ValidationError:
        return Receipt(
            str(action.get("key")), 0, refusal="The server did not understand it: reload the page."
        )
