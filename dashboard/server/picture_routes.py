"""Pictures for the pages. An address names its content, so what it shows never changes."""

from typing import Annotated, Literal
from urllib.parse import urlencode

from pydantic import BaseModel, BeforeValidator, Field, ValidationError
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from db.errors import UserError
from db.workspace import Workspace
from engine.datasets.pictures import views
from engine.ml.masks.rle import Box

Digest = Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]
Share = Annotated[float, Field(ge=-1, le=2)]
COMMAS = BeforeValidator(lambda text: text.split(","))


class Wanted(BaseModel):
    digest: Digest
    size: Literal["thumbnail", "screen", "full"]
    box: Annotated[Box | None, COMMAS] = None
    mask: Digest | None = None
    window: Annotated[tuple[Share, Share] | None, COMMAS] = None


def picture_url(
    digest: str, size: str, box: Box | None = None, mask_digest: str | None = None
) -> str:
    region = {"box": box and ",".join(map(str, box)), "mask": mask_digest}
    query = urlencode({name: value for name, value in region.items() if value})
    return f"/pictures/{digest}/{size}" + (f"?{query}" if query else "")


def picture_routes() -> list[Route]:
    def picture(request: Request) -> Response:
        return picture_response(request.scope["workspace"], request, request.path_params["digest"])

    return [Route("/pictures/{digest}/{size}", picture)]


def picture_response(workspace: Workspace, request: Request, digest: str | None) -> Response:
    """Render a picture in the size, the region and the window that the request asks for."""
    try:
        asked = {**request.query_params, **request.path_params, "digest": digest}
        wanted = Wanted.model_validate(asked)
        if wanted.size == "full":
            data, media_type = views.full_view(workspace, wanted.digest, wanted.window)
        else:
            render = views.thumbnail if wanted.size == "thumbnail" else views.screen_view
            data = render(workspace, wanted.digest, wanted.box, wanted.mask)
            media_type = "image/jpeg"
    except ValidationError:
        return PlainTextResponse("There is no such picture.", 404)
    except UserError as error:
        return PlainTextResponse(str(error), 404)
    # Patients' images stay out of the browser's disk cache, where they would outlive a session.
    return Response(data, media_type=media_type, headers={"Cache-Control": "no-store"})
