"""Connecting a phone by a one-time code, and the devices that are signed in."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta

from sqlalchemy import delete, func, select

from db.errors import UserError
from db.tables import Setting, Token, User, now
from db.words import EventKind, UserRole
from db.workspace import Workspace
from engine.basics.wording import tidy
from engine.platform.people.accounts import MAX_NAME_LENGTH, active_account
from engine.platform.people.events import note
from engine.platform.people.links import sign_in_link
from engine.platform.people.tokens import digest_of, holder_id, issue

CODE_LIFE = timedelta(minutes=5)
PHONE_ADDRESS = "phone_address"  # the name of a setting
NO_PHONES = (
    'Phones cannot reach Wardlens yet: choose "Connect a phone" under Settings, or start it with '
    "`wardlens serve --phones`."
)
UNKNOWN_DEVICE = "A browser"
# By a word of the browser's User-Agent. The first that fits is taken.
DEVICE_NAMES = {
    "iPhone": "iPhone",
    "iPad": "iPad",
    "Android": "Android device",
    "Windows": "Windows computer",
    "Macintosh": "Mac or iPad",
    "CrOS": "Chromebook",
    "Linux": "Linux computer",
}
KEY_LENGTH = 12
_KEY = func.substr(Token.digest, 1, KEY_LENGTH)


@dataclass(frozen=True)
class Pairing:
    """A link for a QR code, which signs one device in."""

    account: str
    until: datetime
    link: str = field(repr=False)
    secret: str = field(repr=False)


@dataclass(frozen=True)
class Device:
    key: str
    account: str
    name: str
    paired: bool  # by a QR code
    since: datetime | None
    until: datetime


def name_device(user_agent: str) -> str | None:
    return next((name for word, name in DEVICE_NAMES.items() if word in user_agent), None)


def remember_phone_address(workspace: Workspace, url: str | None) -> None:
    """Store the address at which phones reach the server, or that there is none."""
    with workspace.db.write(UserRole.ADMINISTRATOR) as session:
        session.merge(Setting(name=PHONE_ADDRESS, value=url or ""))


def new_pairing(workspace: Workspace, account: str, by: int, device: str = "") -> Pairing:
    """Make a link that signs one device in as an account, once and within minutes."""
    if not (url := workspace.setting(PHONE_ADDRESS)):
        raise UserError(NO_PHONES)
    if len(device := tidy(device)) > MAX_NAME_LENGTH:
        raise UserError(f"A device's name has {MAX_NAME_LENGTH} characters at most.")
    until = now() + CODE_LIFE
    with workspace.db.write(UserRole.ADMINISTRATOR) as session:
        user = active_account(session, account)
        secret = issue(
            session, user.id, CODE_LIFE, one_time=True, paired=True, device=device or None
        )
        note(session, EventKind.ACCOUNT, by, f"Made a code to connect a phone as {user.name}")
        return Pairing(user.name, until, sign_in_link(url, secret), secret)


def is_waiting(workspace: Workspace, secret: str) -> bool:
    """Tell whether this is the secret of a pairing that can still be used."""
    with workspace.db.read() as session:
        return session.scalar(holder_id(secret, one_time=True).where(Token.paired)) is not None


def withdraw(workspace: Workspace, pairing: Pairing) -> None:
    """Make a pairing's link useless, unless it has been used."""
    with workspace.db.write(UserRole.ADMINISTRATOR) as session:
        session.execute(delete(Token).filter_by(digest=digest_of(pairing.secret)))


def key_of(secret: str) -> str:
    """Give the key under which a session's device is listed."""
    return digest_of(secret)[:KEY_LENGTH]


def list_devices(workspace: Workspace) -> list[Device]:
    """List every browser that is signed in: the paired ones first, and then the newest."""
    workspace.db.require(UserRole.ADMINISTRATOR)
    name = func.coalesce(Token.device, UNKNOWN_DEVICE)
    query = (
        select(_KEY, User.name, name, Token.paired, Token.created_at, Token.expires_at)
        .join_from(Token, User)
        .where(~Token.one_time, Token.expires_at > now())
        .order_by(Token.paired.desc(), Token.created_at.desc().nulls_last())
    )
    with workspace.db.read() as session:
        return [Device(*row) for row in session.execute(query)]


def sign_out_device(workspace: Workspace, key: str, by: int) -> str:
    """End one device's session, and say whose it was."""
    with workspace.db.write(UserRole.ADMINISTRATOR) as session:
        ending = delete(Token).where(_KEY.in_([key]), ~Token.one_time).returning(Token.user_id)
        if (user_id := session.scalar(ending)) is None:
            raise UserError("No such device is signed in.")
        said = f"Signed out a device of {session.get_one(User, user_id).name}"
        note(session, EventKind.SIGN_IN, by, said)
    return f"{said}."
