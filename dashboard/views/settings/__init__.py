"""Settings: your own account and, for an administrator, access and the audit log."""

from dashboard.views.settings import accounts, log, members, own, phones
from dashboard.widgets import address
from dashboard.widgets.header import page_header
from dashboard.widgets.visit import Visit
from db.words import UserRole

VIEWS = {
    "own": ("Your account", own),
    "accounts": ("Accounts", accounts),
    "members": ("Who sees what", members),
    "phones": ("Connect a phone", phones),
    "log": ("Audit log", log),
}


def show(visit: Visit) -> None:
    with page_header("Settings"):
        titles = {key: title for key, (title, _) in VIEWS.items()}
        roles = dict.fromkeys(VIEWS.keys() - {"own"}, UserRole.ADMINISTRATOR)
        view = address.switch("view", "View", visit.views(titles, roles))
    VIEWS[view][1].show(visit)
