"""The routes by which a phone carries out an inspection."""

from collections.abc import Callable
from contextlib import suppress
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, FiniteFloat, TypeAdapter, ValidationError
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from dashboard.phone.shell import NO_STORE
from dashboard.phone.showing import inspection_screen, start_screen
from dashboard.server.addresses import INSPECT_PATH
from dashboard.server.json_route import json_route, upload_route
from db.errors import NotAllowed, UserError
from db.words import UserRole
from db.workspace import Workspace
from engine.datasets.curation.editing import Key, RowId
from engine.datasets.pictures.views import screen_view
from engine.inference.assist.assistant import Assistant
from engine.inference.inspections import photos, steps
from engine.inference.inspections.deleting import discard_inspection
from engine.inference.inspections.item_pictures import item_picture
from engine.inference.inspections.records import read_inspection
from engine.inference.recognition.checklists import live_checklist
from engine.ml.segmenters.contract import Click, Prompt

MAX_PHOTO_MEGABYTES = 60


class Nothing(BaseModel):
    pass


class OfChecklist(BaseModel):
    checklist: RowId


class OfInspection(BaseModel):
    inspection: Key
    tab: Key | None = None


class OfPhoto(OfInspection):
    photo: Key


class NewPhoto(OfPhoto):
    instead_of: Key | None = None


class Tap(OfPhoto):
    x: FiniteFloat
    y: FiniteFloat


class Start(OfInspection, OfChecklist):
    verb: Literal["start"]
    place: steps.PlaceName = ""
    practice: bool = False


class RemovePhoto(OfPhoto):
    verb: Literal["remove photo"]


class Discard(OfInspection):
    verb: Literal["discard"]


class Actions(BaseModel):
    actions: list[dict[str, Any]]  # checked one by one, so that a bad one cannot block the rest


Action = Start | RemovePhoto | Discard | steps.Identify | steps.Count | steps.Locate | steps.Finish
ACTION = TypeAdapter[Action](Annotated[Action, Field(discriminator="verb")])


def inspection_routes(assistant: Assistant) -> list[Route]:
    def get_ready(body: OfChecklist, workspace: Workspace, user_id: int) -> None:
        """Load the model while the person is taking the photo."""
        if run := steps.model_for(workspace, live_checklist(workspace, body.checklist)):
            assistant.get_ready(run.id)

    def search(body: OfPhoto, workspace: Workspace, user_id: int) -> None:
        inspection = read_inspection(workspace, body.inspection)
        is_searched = any(each.searched for each in inspection.photos if each.key == body.photo)
        if (run_id := inspection.run_id) and not is_searched:
            digest, _ = photos.photo_picture(workspace, body.photo)
            found = assistant.recognise_stored(run_id, digest)
            photos.add_detections(workspace, body.inspection, body.photo, found, user_id)

    def outline(body: Tap, workspace: Workspace, user_id: int) -> int:
        run_id, seen = read_inspection(workspace, body.inspection).run_id, None
        digest, file = photos.photo_picture(workspace, body.photo)
        if not (mask := assistant.outline(digest, Prompt((Click(body.x, body.y, True),)))):
            raise UserError("Nothing could be outlined there. Tap the middle of the item.")
        if run_id:
            with suppress(UserError):  # a person can name it without the model's guess
                seen = assistant.identify(run_id, file, mask)
        given = (body.inspection, body.photo, mask, seen, user_id, body.tab)
        return photos.add_outline(workspace, *given)

    def route(name: str, model: type[BaseModel], answer: Callable[..., object]) -> Route:
        return json_route(f"{INSPECT_PATH}/{name}", model, answer, UserRole.INSPECTOR)

    return [
        route("lists", Nothing, lambda _, workspace, __: start_screen(workspace)),
        route("show", OfInspection, lambda body, ws, _: inspection_screen(ws, body.inspection)),
        route("save", Actions, _save),
        route("ready", OfChecklist, get_ready),
        route("search", OfPhoto, search),
        route("outline", Tap, outline),
        upload_route(
            f"{INSPECT_PATH}/photo", NewPhoto, _add_photo, UserRole.INSPECTOR, MAX_PHOTO_MEGABYTES
        ),
        Route(f"{INSPECT_PATH}/photos/{{key}}", _photo),
        Route(f"{INSPECT_PATH}/items/{{id}}", _item),
    ]


def _save(body: Actions, workspace: Workspace, user_id: int) -> list[dict[str, str | None]]:
    return [{"refusal": _refusal_of(workspace, action, user_id)} for action in body.actions]


def _refusal_of(workspace: Workspace, sent: dict[str, Any], user_id: int) -> str | None:
    """Carry an action out, or say why not."""
    try:
        key = OfInspection.model_validate(sent).inspection
        match ACTION.validate_python(sent):
            case Start(checklist=checklist_id, place=place, practice=practice):
                checklist = live_checklist(workspace, checklist_id)
                run = steps.model_for(workspace, checklist)
                steps.start_inspection(
                    workspace, checklist, run, user_id, place=place, practice=practice, key=key
                )
            case RemovePhoto(photo=photo, tab=tab):
                photos.remove_photo(workspace, key, photo, user_id, tab)
            case Discard():
                discard_inspection(workspace, key, user_id)
            case change:
                steps.take_step(workspace, key, change, user_id)
    except ValidationError:
        return "The server did not understand it: reload the page."
    except NotAllowed:
        raise  # so that the phone keeps the action
    except UserError as error:
        return str(error)
    return None


def _add_photo(query: NewPhoto, data: bytes, workspace: Workspace, user_id: int) -> str:
    return photos.add_photo(
        workspace,
        query.inspection,
        data,
        user_id,
        photo_key=query.photo,
        instead_of=query.instead_of,
        tab=query.tab,
    )


def _photo(request: Request) -> Response:
    workspace = request.scope["workspace"]
    try:
        digest, _ = photos.photo_picture(workspace, request.path_params["key"])
        return _jpeg(screen_view(workspace, digest, None, None))
    except UserError:
        return Response(status_code=404)


def _item(request: Request) -> Response:
    with suppress(UserError, ValidationError):
        class_id = TypeAdapter[int](RowId).validate_python(request.path_params["id"])
        if picture := item_picture(request.scope["workspace"], class_id):
            return _jpeg(picture)
    return Response(status_code=404)


def _jpeg(data: bytes) -> Response:
    return Response(data, media_type="image/jpeg", headers=NO_STORE)
