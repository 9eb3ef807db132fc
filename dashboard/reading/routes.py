"""The viewer's routes. They serve a blinded reader their own turns, and nothing else."""

from typing import Any

from pydantic import BaseModel, TypeAdapter
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from dashboard.server.json_route import json_route
from dashboard.server.picture_routes import picture_response
from db.workspace import Workspace
from engine.datasets.curation.editing import RowId
from engine.datasets.readings import truth, turns
from engine.datasets.readings.answers import Answer

QUEUE = TypeAdapter(turns.Queue)


class QueueRequest(BaseModel):
    reading: RowId
    adjudicating: bool = False


class AnswerRequest(QueueRequest):
    turn: RowId
    answer: Answer
    was: Answer | None = None


def reading_routes() -> list[Route]:
    return [
        json_route("/editor/turns", QueueRequest, _queue),
        json_route("/editor/answer", AnswerRequest, _answer),
        Route("/pictures/turn/{turn:int}/{size}", _picture),
    ]


def _queue(body: QueueRequest, workspace: Workspace, user_id: int) -> Any:
    queue_of = truth.dispute_queue if body.adjudicating else turns.reader_queue
    return QUEUE.dump_python(queue_of(workspace, body.reading, user_id), mode="json")


def _answer(body: AnswerRequest, workspace: Workspace, user_id: int) -> Any:
    if body.adjudicating:
        truth.adjudicate(workspace, body.reading, body.turn, body.answer, user_id, body.was)
    else:
        turns.answer_turn(workspace, body.turn, body.answer, user_id, body.was)
    return _queue(body, workspace, user_id)


def _picture(request: Request) -> Response:
    workspace = request.scope["workspace"]
    digest = turns.picture_of_turn(workspace, request.path_params["turn"], request.user.id)
    return picture_response(workspace.unrestricted(), request, digest)
