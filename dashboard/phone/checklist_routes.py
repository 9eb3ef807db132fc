"""The routes by which a checklist is written, pasted, uploaded and deleted."""

from pydantic import BaseModel, ValidationError
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from dashboard.phone.shell import NO_STORE
from dashboard.report.inspections import checklist_page
from dashboard.server.addresses import INSPECT_PATH
from dashboard.server.json_route import json_route, upload_route
from dashboard.server.sign_in_page import refusal_page
from db.errors import UserError
from db.words import UserRole
from db.workspace import Workspace
from engine.datasets.curation.classes import list_classes
from engine.datasets.curation.datasets import dataset_named, ensure_dataset, list_datasets
from engine.datasets.curation.editing import RowId
from engine.datasets.kinds import TRAITS
from engine.inference.recognition import checklists
from engine.inference.recognition.checklist_sheets import MAX_SHEET_MEGABYTES, read_items
from engine.inference.recognition.checklists import Checklist, ChecklistItem

PATH = f"{INSPECT_PATH}/checklist"


class Opening(BaseModel):
    checklist: RowId | None = None


class OfDataset(BaseModel):
    dataset: str  # by name, since it may be new


class Draft(OfDataset):
    name: str
    items: list[ChecklistItem]
    places: list[str]
    every_days: int
    seen: Checklist | None  # as it was when the form was opened


class Deleting(BaseModel):
    seen: Checklist


def checklist_routes() -> list[Route]:
    return [
        json_route(f"{PATH}/open", Opening, _open),
        json_route(f"{PATH}/save", Draft, _save),
        json_route(f"{PATH}/delete", Deleting, _delete),
        Route(f"{PATH}/print", _print),
        upload_route(f"{PATH}/read", OfDataset, _read, UserRole.ANNOTATOR, MAX_SHEET_MEGABYTES),
    ]


def _open(body: Opening, workspace: Workspace, user_id: int) -> object:
    return {
        "checklist": body.checklist and checklists.live_checklist(workspace, body.checklist),
        "datasets": [
            {"id": dataset.id, "name": dataset.name, "classes": _classes(workspace, dataset.name)}
            for dataset in list_datasets(workspace)
            if dataset.traits.has_tables
        ],
    }


def _save(body: Draft, workspace: Workspace, user_id: int) -> int:
    checklists.check_checklist(body.name, body.items)  # so that no dataset is made for nothing
    kind = next(kind for kind, traits in TRAITS.items() if traits.has_tables)
    dataset = ensure_dataset(workspace, body.dataset, kind, user_id)
    checklists.save_checklist(
        workspace,
        dataset,
        body.name,
        body.items,
        user_id,
        body.seen,
        places=body.places,
        every_days=body.every_days,
    )
    return checklists.find_checklist(workspace, dataset, body.name).id


def _delete(body: Deleting, workspace: Workspace, user_id: int) -> str:
    return checklists.delete_checklist(workspace, body.seen, user_id).sentence


def _read(query: OfDataset, data: bytes, workspace: Workspace, user_id: int) -> object:
    return read_items(data, _classes(workspace, query.dataset))


def _print(request: Request) -> Response:
    try:
        wanted = Opening.model_validate(dict(request.query_params))
        checklist = checklists.live_checklist(request.scope["workspace"], wanted.checklist or 0)
    except (ValidationError, UserError):
        return refusal_page(404, "There is no such checklist", "It may have been deleted.")
    return HTMLResponse(checklist_page(checklist, request.scope["phones"].url), headers=NO_STORE)


def _classes(workspace: Workspace, dataset_name: str) -> list[str]:
    dataset = dataset_named(workspace, dataset_name)
    return [each.name for each in list_classes(workspace, dataset.id)] if dataset else []
