"""The routes by which a browser sends files in pieces. Each reaches only its user's uploads."""

from pathlib import Path

from pydantic import BaseModel, Field, NonNegativeInt
from starlette.routing import Route

from dashboard.server.json_route import json_route, module_route, upload_route
from db.words import UserRole
from db.workspace import Workspace
from engine.datasets.uploads import Key, ListedFile, Purpose, Upload, Uploads

CODE = Path(__file__).with_name("code")
PIECE_MEGABYTES = 16  # at most, which is all that the server holds of an upload


class Shown(BaseModel):
    purpose: Purpose
    shown: list[Key]


class Choice(Shown):
    upload: Key
    files: list[ListedFile]


class Named(BaseModel):
    upload: Key


class Place(Named):
    start: NonNegativeInt


class Range(Place):
    length: int = Field(gt=0, le=PIECE_MEGABYTES * 2**20)


def upload_routes() -> list[Route]:
    return [
        module_route("/uploads/code", CODE),
        json_route("/uploads/list", Shown, _list),
        json_route("/uploads/begin", Choice, _begin),
        json_route("/uploads/digest", Range, _digest),
        upload_route("/uploads/piece", Place, _piece, UserRole.ANNOTATOR, PIECE_MEGABYTES),
        json_route("/uploads/finish", Named, _finish),
        json_route("/uploads/remove", Named, _remove),
    ]


def _list(tab: Shown, workspace: Workspace, user_id: int) -> list[dict[str, object]]:
    return list(map(_described, Uploads(workspace, user_id).find(tab.shown, tab.purpose)))


def _begin(choice: Choice, workspace: Workspace, user_id: int) -> dict[str, object]:
    uploads = Uploads(workspace, user_id)
    return _described(uploads.begin(choice.upload, choice.purpose, choice.files, choice.shown))


def _digest(part: Range, workspace: Workspace, user_id: int) -> str:
    return Uploads(workspace, user_id).digest(part.upload, part.start, part.length)


def _piece(place: Place, data: bytes, workspace: Workspace, user_id: int) -> int:
    return Uploads(workspace, user_id).write(place.upload, place.start, data)


def _finish(named: Named, workspace: Workspace, user_id: int) -> None:
    Uploads(workspace, user_id).finish(named.upload)


def _remove(named: Named, workspace: Workspace, user_id: int) -> None:
    Uploads(workspace, user_id).remove(named.upload)


def _described(upload: Upload) -> dict[str, object]:
    header = upload.header.model_dump(include={"title", "count", "size", "continues"})
    return header | {"key": upload.key, "arrived": upload.arrived, "isWhole": upload.is_whole}
