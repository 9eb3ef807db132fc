"""Pictures for the pages. An address names its content, so what it shows never changes."""

import re
from collections.abc import Callable
from typing import TypeAlias
from urllib.parse import urlencode

from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from db.errors import UserError
from db.workspace import Workspace
from engine import pictures
from engine.masks.rle import Box

Render: TypeAlias = Callable[[Workspace, str, Box | None, str | None], bytes]

SIZES: dict[str, Render] = {"thumbnail": pictures.thumbnail, "screen": pictures.screen_view}
DIGEST = re.compile(r"[0-9a-f]{64}")
BOX = re.compile(r"[0-9]{1,6}(,[0-9]{1,6}){3}")


def picture_url(
    digest: str, size: str, box: Box | None = None, mask_digest: str | None = None
) -> str:
    region = {"box": box and ",".join(map(str, box)), "mask": mask_digest}
    query = urlencode({name: value for name, value in region.items() if value})
    return f"/pictures/{digest}/{size}" + (f"?{query}" if query else "")


def picture_routes(workspace: Workspace) -> list[Route]:
    def picture(request: Request) -> Response:
        digest, size = request.path_params["digest"], request.path_params["size"]
        box, mask = request.query_params.get("box"), request.query_params.get("mask")
        parts = ((DIGEST, digest), (DIGEST, mask), (BOX, box))
        if size not in SIZES or any(text and not form.fullmatch(text) for form, text in parts):
            return PlainTextResponse("There is no such picture.", 404)
        try:
            region = Box(*map(int, box.split(","))) if box else None
            data = SIZES[size](workspace, digest, region, mask or None)
        except UserError as error:
            return PlainTextResponse(str(error), 404)
        # Patients' images stay out of the browser's disk cache, where they would outlive a session.
        return Response(data, media_type="image/jpeg", headers={"Cache-Control": "no-store"})

    return [Route("/pictures/{digest}/{size}", picture)]
