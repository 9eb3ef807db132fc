"""Serves the app on one site's socket. Several can share an event loop."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

import uvicorn
from starlette.types import ASGIApp, Receive, Scope, Send

from dashboard.server.addresses import Site


def listener_config(app: ASGIApp, site: Site, lifespan: Literal["on", "off"]) -> uvicorn.Config:
    """Configure uvicorn for a site. Each request's scope names the `site` that it came through."""

    async def through_site(scope: Scope, receive: Receive, send: Send) -> None:
        scope["site"] = site
        await app(scope, receive, send)

    return uvicorn.Config(
        through_site,
        access_log=False,  # a sign-in link is a secret
        lifespan=lifespan,
        log_config=None,
        log_level=logging.WARNING,
        proxy_headers=False,
        server_header=False,
        ssl_certfile=site.protection.certificate,
        ssl_keyfile=site.protection.key,
        timeout_graceful_shutdown=3,
    )


class SecondListener(uvicorn.Server):
    """Serves an app that is already running, and leaves the signals to its first server."""

    def __init__(self, app: ASGIApp, site: Site) -> None:
        super().__init__(listener_config(app, site, "off"))

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield
