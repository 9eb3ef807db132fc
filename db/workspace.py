"""One folder that holds everything: database, images and runs."""

import hashlib
import hmac
import os
import secrets
import shutil
import unicodedata
from collections.abc import Callable, Collection
from copy import copy
from pathlib import Path

from filelock import FileLock
from sqlalchemy import Connection, make_url, select
from sqlalchemy.exc import DatabaseError

from db.database import Database, sqlite_at
from db.errors import UserError, is_disk_full
from db.migrations import format_of, migrate
from db.store import ImageStore, write_whole
from db.tables import Setting, User
from db.words import UserRole

DATABASE, KEY = "wardlens.sqlite", "pseudonym.key"
BEFORE_MIGRATIONS = "backups"
RESTORING = "restoring-"
LOW_ON_SPACE = 100 * 2**20  # bytes
FINGERPRINT, ERASURES = "key_fingerprint", "erasures"  # the names of settings
KEY_LOST = (
    f"The workspace's file {KEY} is missing or is another's, so patient ids cannot be imported or "
    "looked up: put it back from a backup."
)


def database_for(root: Path) -> Database:
    if not (url := os.environ.get("WARDLENS_DATABASE_URL")):
        return sqlite_at(root / DATABASE)
    if not url.startswith(("postgresql://", "postgresql+psycopg://")):
        raise UserError("WARDLENS_DATABASE_URL must start with postgresql://, or be left unset.")
    try:
        return Database(make_url(url).set(drivername="postgresql+psycopg"))
    except ImportError as error:
        raise UserError("PostgreSQL needs its driver: pip install 'wardlens[postgres]'.") from error


class Workspace:
    """A folder of data and its database. Opening one creates it if need be, and migrates it."""

    def __init__(self, root: Path) -> None:
        self.root = root.expanduser().resolve()
        self.images = ImageStore(self.root / "images")
        self.models_folder = self.root / "models"
        self.db = database_for(self.root)
        if any(self.root.glob(f"{RESTORING}*")):
            raise UserError(
                f"A restore into {self.root} is under way, or was cut short: if so, empty the "
                "folder and restore again."
            )
        try:
            self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not any(self.root.iterdir()):
                self.root.chmod(0o700)
            with FileLock(self.root / "opening.lock", mode=0o600):
                self._require_same_database()
                migrate(self.db, self.root / BEFORE_MIGRATIONS)
                # Tells workspaces apart without giving the key away.
                self.fingerprint = self.setting(FINGERPRINT) or self._set_up()
        except (OSError, DatabaseError) as error:
            if is_disk_full(error):
                raise
            cause = error.strerror if isinstance(error, OSError) else error.orig
            raise UserError(
                f"The workspace {self.root} cannot be opened: {str(cause).splitlines()[0]}."
            ) from error
        self._key = self.read_key()
        with self.db.read() as session:
            self.owner_id: int = session.scalars(select(User.id).order_by(User.id).limit(1)).one()

    @property
    def is_short_of_space(self) -> bool:
        return shutil.disk_usage(self.root).free < LOW_ON_SPACE

    def guarded(
        self, require: Callable[[UserRole], None], hidden: Callable[[Connection], Collection[int]]
    ) -> "Workspace":
        """Return a view in which `require` can refuse each write, without `hidden` datasets."""
        view = copy(self)
        view.db = copy(self.db)
        view.db.require, view.db.hidden = require, hidden
        return view

    def unrestricted(self) -> "Workspace":
        """Return this view with every dataset in it. The role is still checked at each write."""
        return self.guarded(self.db.require, lambda connection: ())

    def hides_any(self) -> bool:
        """Tell whether any dataset is absent from this view."""
        with self.db.engine.connect() as connection:
            return bool(self.db.hidden(connection))

    def setting(self, name: str) -> str | None:
        with self.db.read() as session:
            return session.scalar(select(Setting.value).filter_by(name=name))

    def read_key(self) -> bytes | None:
        """Read the key for patient ids. None if its file is missing or another workspace's."""
        # The key lies outside the database, so a leaked database alone confirms no patient id.
        key = path.read_bytes() if (path := self.root / KEY).exists() else b""
        return key if _fingerprint(key) == self.fingerprint else None

    def pseudonym(self, identifier: str) -> str:
        """Hash a patient's id into the code under which it is stored."""
        self._key = self._key or self.read_key()  # it may have been put back since
        if self._key is None:  # with another key, one patient could lie on both sides of a split
            raise UserError(KEY_LOST)
        return self.keyed_hash(identifier)

    def keyed_hash(self, text: str) -> str:
        """Hash a text, whatever its letter case. Unlike `pseudonym`, it works without the key."""
        text = unicodedata.normalize("NFKC", text).strip().casefold()
        return hmac.new(self._key or self.fingerprint.encode(), text.encode(), "sha256").hexdigest()

    def thumbnails_of(self, digest: str) -> Path:
        """Name the shared folder of a picture's thumbnails, which start with its digest."""
        return self.root / "thumbnails" / digest[:2]

    def _require_same_database(self) -> None:
        """Refuse a new database beside old files: it would reuse the ids of their runs."""
        if (self.root / KEY).exists() and format_of(self.db) is None:
            raise UserError(
                f"The workspace {self.root} was made with another database: set "
                "WARDLENS_DATABASE_URL as it was, or move it by a backup and a restore."
            )

    def _set_up(self) -> str:
        """Make the key and the owner of a new workspace, and return the key's fingerprint."""
        if not (path := self.root / KEY).exists():
            write_whole(path, secrets.token_bytes(32))
        fingerprint = _fingerprint(path.read_bytes())
        with self.db.write() as session:
            session.add(Setting(name=FINGERPRINT, value=fingerprint))
            session.add(User(name="owner", role=UserRole.ADMINISTRATOR))
        return fingerprint


def _fingerprint(key: bytes) -> str:
    return hashlib.sha256(key).hexdigest()[:16]
