"""Routes that give JSON or JavaScript to our own pages, behind the gate."""

import logging
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import to_json
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from db.errors import NotAllowed, UserError, describe_fault
from db.words import UserRole
from db.workspace import Workspace

log = logging.getLogger(__name__)

MAX_JSON_MEGABYTES = 32
Body = TypeVar("Body", bound=BaseModel)


def json_route(
    path: str,
    model: type[Body],
    answer: Callable[[Body, Workspace, int], object],
    role: UserRole = UserRole.ANNOTATOR,
) -> Route:
    """Answer a POST of JSON with JSON. `answer` gets the body, the workspace and the user's id."""

    def respond(request: Request, data: bytes) -> object:
        return answer(model.model_validate_json(data), request.scope["workspace"], request.user.id)

    return _route(path, respond, role, MAX_JSON_MEGABYTES)


def upload_route(
    path: str,
    model: type[Body],
    answer: Callable[[Body, bytes, Workspace, int], object],
    role: UserRole,
    megabytes: int,
) -> Route:
    """Answer a POST of a file with JSON. `model` describes the address's query."""

    def respond(request: Request, data: bytes) -> object:
        query = model.model_validate(dict(request.query_params))
        return answer(query, data, request.scope["workspace"], request.user.id)

    return _route(path, respond, role, megabytes)


def module_route(path: str, folder: Path) -> Route:
    """Serve a folder's JavaScript modules below `path`."""

    def module(request: Request) -> Response:
        modules = {file.stem: file for file in folder.glob("*.js")}
        if (file := modules.get(request.path_params["name"])) is None:
            return Response(status_code=404)
        return Response(
            file.read_bytes(), media_type="text/javascript", headers={"Cache-Control": "no-cache"}
        )

    return Route(f"{path}/{{name}}.js", module)


def _route(
    path: str, respond: Callable[[Request, bytes], object], role: UserRole, megabytes: int
) -> Route:
    async def endpoint(request: Request) -> Response:
        data = bytearray()
        try:
            request.user.require(role)
            async for chunk in request.stream():
                data += chunk
                if len(data) > megabytes * 2**20:
                    too_large = f"It is larger than the limit of {megabytes} MB."
                    return JSONResponse({"error": too_large}, 413)
            answer = await run_in_threadpool(respond, request, bytes(data))
            return Response(to_json(answer), media_type="application/json")
        except (ValidationError, ClientDisconnect):
            return JSONResponse({"error": "The server did not understand the request."}, 400)
        except UserError as error:
            status = 403 if isinstance(error, NotAllowed) else 409
            return JSONResponse({"error": str(error)}, status)
        except Exception as error:
            log.exception("The request %s failed", path)
            return JSONResponse({"error": describe_fault(error)}, 500)

    return Route(path, endpoint, methods=["POST"])
