"""The one gate in front of every page, image, download and websocket."""

import asyncio
import re
from urllib.parse import parse_qsl

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection, Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from dashboard.server.addresses import CERTIFICATE_PATH, INSPECT_PATH, SIGN_OUT_PATH
from dashboard.server.phones import Phones
from dashboard.server.sign_in_page import refusal_page, sign_in_page
from db.errors import UserError, describe_fault, is_disk_full
from db.words import UserRole
from db.workspace import Workspace
from engine.datasets.curation.datasets import list_datasets
from engine.operations.erasure import count_erasures
from engine.platform.people import access, devices
from engine.platform.people.links import SIGN_IN_PATH

STREAMLIT_INLINE_SCRIPT = "sha256-THxz9J9+wf7rhwR2YkXJoSZ13UCmYyC+3lNDv2+8ugA="
POLICY = (
    "default-src 'self'",
    # Streamlit loads components from blobs, and does 64-bit sums in a WebAssembly module.
    f"script-src 'self' blob: 'wasm-unsafe-eval' '{STREAMLIT_INLINE_SCRIPT}'",
    "style-src 'self' 'unsafe-inline'",
    "img-src 'self' data: blob:",
    "font-src 'self' data:",
    "connect-src 'self'",
    "object-src 'none'",
    "base-uri 'self'",
    "form-action 'self'",
    "frame-ancestors 'none'",
)
HEADERS = {
    "Content-Security-Policy": "; ".join(POLICY),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
SESSION_PATH = "/session"  # which open pages ask, to learn of its end or of its `session_state`
WATCH_EVERY_SECONDS = 2
LONGEST_FORM = 8000  # bytes
OUR_PAGE = re.compile(r"/([a-z]+(/[\w-]+)*)?(\?[\w=&%,.+~-]*)?", re.ASCII)


def cookie_name(workspace: Workspace) -> str:
    # Cookies ignore ports, so two workspaces on one computer would sign each other out.
    return f"wardlens_{workspace.fingerprint}"


def session_state(workspace: Workspace) -> dict[str, object]:
    """Give what an open page watches, so as to drop whatever it may no longer show."""
    datasets = [dataset.id for dataset in list_datasets(workspace)]
    return {"erasures": count_erasures(workspace), "datasets": datasets}


def _may_reach(user: access.User, path: str) -> bool:
    return user.role.includes(UserRole.VIEWER) or f"{path}/".startswith(f"{INSPECT_PATH}/")


def _turn_away(request: HTTPConnection) -> Response:
    """Lead an inspector who opens another page to their own, and refuse any other request."""
    if request.scope.get("method") == "GET" and "text/html" in request.headers.get("accept", ""):
        return RedirectResponse(INSPECT_PATH, 303)
    return refusal_page(403, "This account can only inspect", "Ask an administrator for more.")


class Gate:
    """ASGI middleware. What it lets through has three more entries in its scope.

    `user` is who is signed in, `workspace` is the workspace as that user may use it, and `phones`
    is the way in for phones.
    """

    def __init__(self, app: ASGIApp, workspace: Workspace, phones: Phones) -> None:
        self._app, self._workspace, self._phones = app, workspace, phones

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
            return

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        secret = HTTPConnection(scope).cookies.get(cookie_name(self._workspace), "")
        answer = await self._intercept(scope, receive, secret)
        if scope["type"] != "websocket":
            await (answer or self._app)(scope, receive, send_with_headers)
        elif answer:
            await send({"type": "websocket.close", "code": 1008})
        else:
            await self._while_signed_in(secret, scope, receive, send)

    async def _intercept(self, scope: Scope, receive: Receive, secret: str) -> Response | None:
        """Return the gate's own answer, or None to let the request through."""
        request = HTTPConnection(scope)
        if not scope["site"].is_own(request):
            advice = "Open Wardlens at the address that it printed when it started."
            return refusal_page(403, "This address is not Wardlens's own", advice)
        user = await self._user(secret)
        if scope["path"] == SIGN_IN_PATH and scope.get("method") in ("GET", "POST"):
            try:
                return await self._sign_in(Request(scope, receive), already=user is not None)
            except Exception as error:
                if not is_disk_full(error):
                    raise
                return sign_in_page(507, describe_fault(error))
        if user is None:
            return sign_in_page(then=f"{scope['path']}?{request.url.query}".removesuffix("?"))
        if answer := await run_in_threadpool(self._for_any_role, scope, secret):
            return answer
        if not _may_reach(user, scope["path"]):
            return _turn_away(request)
        scope["user"], scope["workspace"] = user, access.acting_for(self._workspace, secret)
        scope["phones"] = self._phones
        return None

    def _for_any_role(self, scope: Scope, secret: str) -> Response | None:
        """Answer what any session may ask about itself."""
        if scope["path"] == SESSION_PATH:
            return JSONResponse(session_state(access.acting_for(self._workspace, secret)))
        if scope["path"] == SIGN_OUT_PATH and scope.get("method") == "POST":
            access.sign_out(self._workspace, secret)
            return RedirectResponse("/", 303)
        if scope["path"] == CERTIFICATE_PATH and (certificate := self._phones.certificate):
            named = {"Content-Disposition": 'inline; filename="wardlens.crt"'}
            return Response(certificate.authority_file, 200, named, "application/x-x509-ca-cert")
        return None

    async def _user(self, secret: str) -> access.User | None:
        return (
            await run_in_threadpool(access.signed_in_user, self._workspace, secret)
            if secret
            else None
        )

    async def _while_signed_in(
        self, secret: str, scope: Scope, receive: Receive, send: Send
    ) -> None:
        """Run a websocket, and disconnect it once its session has ended."""

        async def session_ends() -> Message:
            while (user := await self._user(secret)) and _may_reach(user, scope["path"]):
                await asyncio.sleep(WATCH_EVERY_SECONDS)
            return {"type": "websocket.disconnect", "code": 1008}

        async def next_message() -> Message:
            arriving = asyncio.ensure_future(receive())
            try:
                await asyncio.wait([arriving, ended], return_when=asyncio.FIRST_COMPLETED)
                return ended.result() if ended.done() else arriving.result()
            finally:
                arriving.cancel()

        ended = asyncio.create_task(session_ends())
        try:
            await self._app(scope, next_message, send)
        finally:
            ended.cancel()

    async def _sign_in(self, request: Request, *, already: bool) -> Response:
        device = devices.name_device(request.headers.get("user-agent", ""))
        if request.method == "GET":
            link = (self._workspace, token := request.query_params.get("token", ""))
            for_phone = await run_in_threadpool(devices.is_waiting, *link)
            if secret := await run_in_threadpool(access.redeem_link, *link, device):
                return self._let_in(request, secret, INSPECT_PATH if for_phone else "/")
            used = "This link has been used, or is too old." if token else ""
            return RedirectResponse("/", 303) if already else sign_in_page(problem=used)
        body = b""
        async for chunk in request.stream():
            if len(body := body + chunk) > LONGEST_FORM:
                return sign_in_page(413, access.WRONG)
        form = dict(parse_qsl(body.decode(errors="replace")))
        if not (form.get("name") and form.get("password")):
            return sign_in_page()
        then = form["next"] if OUR_PAGE.fullmatch(form.get("next", "")) else "/"
        try:
            given = (self._workspace, form["name"], form["password"], device)
            return self._let_in(request, await run_in_threadpool(access.sign_in, *given), then)
        except UserError as error:
            return sign_in_page(429 if isinstance(error, access.TooSoon) else 401, str(error), then)

    def _let_in(self, request: Request, secret: str, then: str) -> Response:
        answer = RedirectResponse(then, 303, headers={"Cache-Control": "no-store"})
        answer.set_cookie(
            cookie_name(self._workspace),
            secret,
            int(access.PHONE_LIFE.total_seconds()),  # the longest that a session lasts
            httponly=True,
            secure=request.scope["site"].is_encrypted,
            samesite="lax",
        )
        return answer
