"""The HTML around a phone page. Its module draws all the rest."""

import json
from html import escape
from pathlib import Path

from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from dashboard import palette
from dashboard.assets import asset
from dashboard.editor.routes import CODE as EDITOR_CODE
from dashboard.server.addresses import INSPECT_PATH
from dashboard.server.json_route import module_route
from db.words import UserRole

CODE = Path(__file__).parent / "code"
# Both lie as they do on disk, so that one can import from the other.
CODE_PATH, EDITOR_CODE_PATH = f"{INSPECT_PATH}/phone/code", f"{INSPECT_PATH}/editor/code"
NO_STORE = {"Cache-Control": "no-store"}


def page_route(path: str) -> Route:
    def page(request: Request) -> Response:
        user = request.user
        visitor = {
            "name": user.name,
            # Names the outbox, so that what one user left unsent is never sent as another's.
            "outbox": f"phone-{request.scope['workspace'].fingerprint}-{user.id}",
            "roles": [role for role in UserRole if user.role.includes(role)],
        }
        return HTMLResponse(
            '<!doctype html><html lang="en"><meta charset="utf-8"><title>Wardlens</title>'
            '<meta name="viewport" content="width=device-width, initial-scale=1">'
            f'<link rel="icon" href="data:,"><style>{palette.css_variables()} {asset("phone.css")}'
            f'</style><script type="module" src="{CODE_PATH}/main.js"></script>'
            f'<body data-visitor="{escape(json.dumps(visitor))}">'
            '<div id="notices" role="status"></div><main></main></body></html>',
            headers=NO_STORE,
        )

    return Route(path, page)


def code_routes() -> list[Route]:
    return [module_route(CODE_PATH, CODE), module_route(EDITOR_CODE_PATH, EDITOR_CODE)]
