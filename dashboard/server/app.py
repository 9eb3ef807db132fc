"""Builds and runs the web server. Its settings are here, so they travel with the package."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from socket import socket

import streamlit as st
import uvicorn
from starlette.middleware import Middleware
from starlette.routing import Route
from streamlit.web import bootstrap

from dashboard import palette
from dashboard.editor.routes import editor_routes
from dashboard.editor.text_routes import text_routes
from dashboard.phone.routes import phone_routes
from dashboard.reading.routes import reading_routes
from dashboard.server.addresses import DEFAULT_HOST, Site
from dashboard.server.export_route import export_route
from dashboard.server.gate import Gate
from dashboard.server.listener import listener_config
from dashboard.server.phones import Phones
from dashboard.server.picture_routes import picture_routes
from dashboard.uploads.routes import upload_routes
from dashboard.views.frame import show_fault, show_page
from dashboard.widgets.visit import Visit
from db.workspace import Workspace
from engine.datasets.decoding.limits import MAX_FILE_MEGABYTES
from engine.inference.assist.assistant import Assistant

STREAMLIT = {
    "browser.gatherUsageStats": False,
    "client.disableDataExport": True,  # its CSV would hold file names, and formulas unescaped
    "client.showErrorDetails": "none",
    "client.showErrorLinks": False,
    "client.toolbarMode": "minimal",
    "global.developmentMode": False,
    "logger.hideWelcomeMessage": True,
    "logger.level": "critical",  # faults go to the workspace's log
    "runner.magicEnabled": False,
    "runner.postScriptGC": False,
    "server.baseUrlPath": "",
    "server.enableAgentApi": False,
    "server.fileWatcherType": "none",
    "server.headless": True,
    "server.maxUploadSize": MAX_FILE_MEGABYTES,  # for the single files that it holds in memory
    "theme.base": "light",
    "theme.primaryColor": palette.PRIMARY,
    "theme.backgroundColor": "#ffffff",
    "theme.secondaryBackgroundColor": palette.PANEL,
    "theme.textColor": palette.INK,
    "theme.borderColor": palette.LINE,
    "theme.showWidgetBorder": True,
    "theme.headingFontSizes": ["1.9rem", "1.35rem", "1.1rem"],
    "theme.paddingTop": "1.25rem",
    "theme.paddingBottom": "3rem",
}


def own_routes(assistant: Assistant) -> list[Route]:
    """List the routes that Wardlens adds to those of Streamlit."""
    return [
        *picture_routes(),
        *editor_routes(assistant),
        *text_routes(assistant),
        *reading_routes(),
        *upload_routes(),
        *phone_routes(assistant),
        export_route(),
    ]


def run_server(
    workspace: Workspace, site: Site, when_ready: Callable[[], None], phones: Phones | None = None
) -> None:
    """Serve until Ctrl+C or SIGTERM. Without `phones`, they can be let in on loopback alone."""
    way_in = phones or Phones(workspace, site, DEFAULT_HOST, 0)
    assistant = Assistant(workspace)

    def script() -> None:
        show_page(Visit.of_this_tab(workspace, assistant, way_in))

    @asynccontextmanager
    async def lifespan(_app: st.App) -> AsyncIterator[None]:
        when_ready()
        way_in.serve(app)
        yield

    app = st.App(
        script,
        lifespan=lifespan,
        routes=own_routes(assistant),
        middleware=[Middleware(Gate, workspace=workspace, phones=way_in)],
        on_script_error=show_fault,
    )
    bootstrap.load_config_options(STREAMLIT | {"server.port": site.port})

    class Server(uvicorn.Server):
        async def shutdown(self, sockets: list[socket] | None = None) -> None:
            assistant.close()  # first, so that no request is left waiting for it
            await asyncio.to_thread(way_in.close)
            await super().shutdown(sockets)

    Server(listener_config(app, site, "on")).run(sockets=[site.socket])
