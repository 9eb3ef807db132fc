"""Settings: your own account and, for an administrator, everyone's and the audit log."""

from dashboard.views.settings import accounts, log, own
from dashboard.widgets import address
from dashboard.widgets.header import page_header
from dashboard.widgets.visit import Visit

VIEWS = {
    "own": ("Your account", own),
    "accounts": ("Accounts", accounts),
    "log": ("Audit log", log),
}


def show(visit: Visit) -> None:
    with page_header("Settings"):
        view = address.switch("view", "View", {key: title for key, (title, _) in VIEWS.items()})
    VIEWS[view][1].show(visit)
