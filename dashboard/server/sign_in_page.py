"""The only pages that are served without a session. They are whole in themselves."""

from html import escape

from starlette.responses import HTMLResponse, Response

from dashboard import palette
from dashboard.assets import asset
from engine.platform.people.links import SIGN_IN_PATH

FORM = """<form method="post" action="{action}"><input type="hidden" name="next" value="{then}">
<label>Name
<input name="name" autocomplete="username" autocapitalize="none" required autofocus></label>
<label>Password
<input name="password" type="password" autocomplete="current-password" required></label>
<button>Sign in</button></form>
<p class="small">No account, or no password? Ask your administrator. On the computer where Wardlens
runs, <code>wardlens link</code> prints a link that signs its owner in.</p>"""


def sign_in_page(status: int = 401, problem: str = "", then: str = "/") -> Response:
    alert = f'<p role="alert">{escape(problem)}</p>' if problem else ""
    return _page(
        status, "Please sign in", alert + FORM.format(action=SIGN_IN_PATH, then=escape(then))
    )


def refusal_page(status: int, title: str, advice: str) -> Response:
    return _page(status, title, f"<p>{escape(advice)}</p>")


def _page(status: int, title: str, body: str) -> Response:
    page = (
        '<!doctype html><html lang="en"><meta charset="utf-8"><title>Wardlens</title>'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f'<link rel="icon" href="data:,"><style>{palette.css_variables()} '
        f"{asset('sign_in.css')}</style>"
        f"<body>{asset('logo.svg')}<h1>{escape(title)}</h1>{body}</body></html>"
    )
    return HTMLResponse(page, status, headers={"Cache-Control": "no-store"})
