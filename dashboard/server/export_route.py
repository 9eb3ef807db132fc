"""A dataset as a zip, which is sent while it is made, so that its size costs no memory."""

from urllib.parse import urlencode

from pydantic import BaseModel, ValidationError
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response, StreamingResponse
from starlette.routing import Route

from db.errors import NotAllowed, UserError
from db.words import ExportFormat, UserRole
from engine.datasets.curation.datasets import list_datasets
from engine.datasets.export.contents import read_contents
from engine.datasets.export.writing import zip_pieces
from engine.platform.people.events import note_export


class WantedExport(BaseModel):
    dataset: int
    form: ExportFormat
    original_names: bool = False
    with_burned_in: bool = False

    @property
    def url(self) -> str:
        return f"/export?{urlencode(self.model_dump(mode='json'))}"


def export_route() -> Route:
    def export(request: Request) -> Response:
        workspace = request.scope["workspace"]
        try:
            request.user.require(UserRole.ADMINISTRATOR)
            wanted = WantedExport.model_validate(dict(request.query_params))
            dataset = {d.id: d for d in list_datasets(workspace)}[wanted.dataset]
        except NotAllowed as error:
            return PlainTextResponse(str(error), 403)
        except (ValidationError, KeyError):
            return PlainTextResponse("There is no such export.", 404)
        try:
            contents = read_contents(
                workspace,
                dataset,
                original_names=wanted.original_names,
                with_burned_in=wanted.with_burned_in,
            )
        except UserError as error:
            return PlainTextResponse(str(error), 409)
        note_export(workspace, request.user.id, contents.describe(wanted.form), dataset.id)
        headers = {
            "Cache-Control": "no-store",
            "Content-Disposition": f'attachment; filename="dataset-{dataset.id}-{wanted.form}.zip"',
        }
        pieces = zip_pieces(workspace, contents, wanted.form)
        return StreamingResponse(pieces, headers=headers, media_type="application/zip")

    return Route("/export", export)
