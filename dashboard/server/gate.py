"""The one gate in front of every page, image, download and websocket."""

import socket
from urllib.parse import urlsplit

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from dashboard.server.addresses import SIGN_IN_PATH
from db.workspace import Workspace
from engine import access

STREAMLIT_INLINE_SCRIPT = "sha256-THxz9J9+wf7rhwR2YkXJoSZ13UCmYyC+3lNDv2+8ugA="
HEADERS = {
    # Streamlit loads components from blobs, and styles everything inline.
    "Content-Security-Policy": (
        f"default-src 'self'; script-src 'self' blob: '{STREAMLIT_INLINE_SCRIPT}'; "
        "style-src 'self' 'unsafe-inline'; "
        "img-src 'self' data: blob:; font-src 'self' data:; object-src 'none'; "
        "base-uri 'self'; form-action 'self'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
REFUSAL = """<!doctype html><html lang="en"><meta charset="utf-8"><title>Wardlens</title>
<meta name="viewport" content="width=device-width, initial-scale=1">
<body style="font: 18px/1.5 system-ui, sans-serif; color: #16262e; max-width: 34em;
margin: 18vh auto; padding: 0 1em"><h1>{title}</h1><p>{advice}</p></body></html>"""
NEW_LINK = (
    "Wardlens prints a sign-in link when it starts. For a new one, run <code>wardlens link</code> "
    "on the computer where it runs, and open the link in this browser."
)


def cookie_name(workspace: Workspace) -> str:
    # Cookies ignore ports, so two workspaces on one computer would sign each other out.
    return f"wardlens_{workspace.fingerprint}"


class Gate:
    """ASGI middleware. What it lets through has the signed-in user in `scope["user"]`."""

    def __init__(self, app: ASGIApp, workspace: Workspace, host: str) -> None:
        self._app = app
        self._workspace = workspace
        self._hosts = {"localhost", "127.0.0.1", "::1", host.lower(), socket.gethostname().lower()}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
            return

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        answer = await run_in_threadpool(self._intercept, HTTPConnection(scope))
        if answer is None:
            await self._app(scope, receive, send_with_headers)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close", "code": 1008})
        else:
            await answer(scope, receive, send_with_headers)

    def _intercept(self, request: HTTPConnection) -> Response | None:
        """The gate's own answer, or None to let the request through."""
        if not self._is_from_our_own_pages(request):
            advice = "Open Wardlens at the address that it printed when it started."
            return _refusal(403, "This address is not Wardlens's own", advice)
        secret = request.cookies.get(cookie_name(self._workspace))
        user = access.signed_in_user(self._workspace, secret) if secret else None
        if request.scope["path"] == SIGN_IN_PATH and request.scope.get("method") == "GET":
            return self._sign_in(request.query_params.get("token", ""), already=user is not None)
        if user is None:
            return _refusal(401, "Please sign in", NEW_LINK)
        request.scope["user"] = user
        return None

    def _is_from_our_own_pages(self, request: HTTPConnection) -> bool:
        """A foreign Host is DNS rebinding, and a foreign Origin is another site's script."""
        host = request.headers.get("host", "").lower()
        origin = request.headers.get("origin")
        reached_at = (request.scope.get("server") or ("localhost",))[0]
        try:
            return urlsplit(f"//{host}").hostname in {*self._hosts, reached_at} and (
                origin is None or urlsplit(origin.lower()).netloc == host
            )
        except ValueError:
            return False

    def _sign_in(self, token: str, *, already: bool) -> Response:
        secret = access.redeem_link(self._workspace, token)
        if secret is None and not already:
            return _refusal(401, "This link has been used, or is too old", NEW_LINK)
        home = RedirectResponse("/", 303, headers={"Cache-Control": "no-store"})
        if secret is not None:
            life = int(access.SESSION_LIFE.total_seconds())
            home.set_cookie(
                cookie_name(self._workspace), secret, life, httponly=True, samesite="lax"
            )
        return home


def _refusal(status: int, title: str, advice: str) -> Response:
    page = REFUSAL.format(title=title, advice=advice)
    return HTMLResponse(page, status, headers={"Cache-Control": "no-store"})
