"""A route that takes and gives JSON, behind the gate."""

import logging
from collections.abc import Callable
from typing import TypeVar

from pydantic import BaseModel, ValidationError
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from db.errors import NotAllowed, UserError, describe_fault
from db.words import UserRole
from db.workspace import Workspace

log = logging.getLogger(__name__)

MAX_REQUEST_MEGABYTES = 32

Body = TypeVar("Body", bound=BaseModel)


def json_route(
    path: str,
    model: type[Body],
    answer: Callable[[Body, Workspace, int], object],
    role: UserRole = UserRole.ANNOTATOR,
) -> Route:
    """Make a route that gives `answer` a checked body, the session's workspace and its user."""

    async def endpoint(request: Request) -> Response:
        data = bytearray()
        async for chunk in request.stream():
            data += chunk
            if len(data) > MAX_REQUEST_MEGABYTES * 2**20:
                return JSONResponse({"error": "The request is too large."}, 413)
        try:
            request.user.require(role)
            given = (model.model_validate_json(data), request.scope["workspace"], request.user.id)
            return JSONResponse(await run_in_threadpool(answer, *given))
        except ValidationError:
            return JSONResponse({"error": "The server did not understand the request."}, 400)
        except UserError as error:
            return JSONResponse(
                {"error": str(error)}, 403 if isinstance(error, NotAllowed) else 409
            )
        except Exception as error:
            log.exception("The request %s failed", path)
            return JSONResponse({"error": describe_fault(error)}, 500)

    return Route(path, endpoint, methods=["POST"])
