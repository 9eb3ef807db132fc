"""The editor's routes for blacking out the text that the search found."""

from typing import Annotated

from pydantic import BaseModel, Field
from starlette.routing import Route

from dashboard.server.json_route import json_route
from dashboard.server.picture_routes import Digest
from db.words import UserRole
from db.workspace import Workspace
from engine.datasets.curation.editing import RowId
from engine.inference.assist.assistant import Assistant
from engine.ml.masks.rle import Box
from engine.operations.text_blackout import black_out_text, pictures_of_the_device


class DeviceRequest(BaseModel):
    image: RowId


class TextBlackoutRequest(BaseModel):
    dataset: RowId
    pictures: Annotated[list[Digest], Field(max_length=100)]
    boxes: Annotated[list[tuple[RowId, RowId, RowId, RowId]], Field(min_length=1, max_length=1000)]


def text_routes(assistant: Assistant) -> list[Route]:
    def device(body: DeviceRequest, workspace: Workspace, user_id: int) -> object:
        return pictures_of_the_device(workspace, body.image)

    def blackout(body: TextBlackoutRequest, workspace: Workspace, user_id: int) -> object:
        places = dict.fromkeys(body.pictures, tuple(Box(*box) for box in body.boxes))
        try:
            black_out_text(workspace, body.dataset, places, user_id)
        finally:
            assistant.forget()  # it holds the latest photos in memory
        return None

    return [
        json_route("/editor/device", DeviceRequest, device, UserRole.ADMINISTRATOR),
        json_route("/editor/blackout-text", TextBlackoutRequest, blackout, UserRole.ADMINISTRATOR),
    ]
