"""Every route of the phone's pages."""

from starlette.routing import Route

from dashboard.phone.checklist_routes import checklist_routes
from dashboard.phone.inspection_routes import inspection_routes
from dashboard.phone.shell import code_routes, page_route
from dashboard.phone.teaching_routes import teaching_routes
from dashboard.server.addresses import INSPECT_PATH
from engine.inference.assist.assistant import Assistant


def phone_routes(assistant: Assistant) -> list[Route]:
    return [
        page_route(INSPECT_PATH),
        *code_routes(),
        *inspection_routes(assistant),
        *checklist_routes(),
        *teaching_routes(assistant),
    ]
