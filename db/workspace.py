"""One folder that holds everything: database, images and runs."""

import hashlib
import hmac
import os
import secrets
import unicodedata
from pathlib import Path

from filelock import FileLock
from sqlalchemy import URL, select
from sqlalchemy.exc import DatabaseError

from db.database import Database
from db.errors import UserError
from db.migrations import migrate
from db.store import ImageStore, write_whole
from db.tables import Setting, User
from db.words import UserRole


class Workspace:
    """Opening a workspace creates it if need be, and migrates it."""

    def __init__(self, root: Path) -> None:
        self.root = root.expanduser().resolve()
        self.images = ImageStore(self.root / "images")
        self.db = Database(
            os.environ.get("WARDLENS_DATABASE_URL")
            or URL.create("sqlite", database=str(self.root / "wardlens.sqlite"))
        )
        try:
            self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
            with FileLock(self.root / "opening.lock"):
                migrate(self.db)
                self._key = self._load_key()
        except (OSError, DatabaseError) as error:
            cause = error.strerror if isinstance(error, OSError) else error.orig
            raise UserError(f"The workspace {self.root} cannot be opened: {cause}.") from error
        # Tells workspaces apart without giving the key away.
        self.fingerprint = _fingerprint(self._key)
        with self.db.read() as session:
            self.owner_id: int = session.scalars(select(User.id).order_by(User.id).limit(1)).one()

    def pseudonym(self, identifier: str) -> str:
        """A keyed hash that is the same for the same id, whatever its letter case."""
        text = unicodedata.normalize("NFKC", identifier).strip().casefold()
        return hmac.new(self._key, text.encode(), "sha256").hexdigest()

    def thumbnails_of(self, digest: str) -> Path:
        """The folder that holds a picture's thumbnails, among others. Their names start with it."""
        return self.root / "thumbnails" / digest[:2]

    def _load_key(self) -> bytes:
        # The key lies outside the database, so a leaked database alone confirms no patient id.
        path = self.root / "pseudonym.key"
        with self.db.read() as session:
            known = session.get(Setting, "key_fingerprint")
        if known is None:
            return self._set_up(path)
        if not path.exists() or _fingerprint(path.read_bytes()) != known.value:
            # With another key, a patient's new films would not be grouped with their old ones.
            raise UserError(
                f"The file {path} is missing or belongs to another workspace: put back the one "
                "that was saved with this workspace."
            )
        return path.read_bytes()

    def _set_up(self, key_path: Path) -> bytes:
        if not key_path.exists():
            write_whole(key_path, secrets.token_bytes(32))
        key = key_path.read_bytes()
        with self.db.write() as session:
            session.add(Setting(name="key_fingerprint", value=_fingerprint(key)))
            session.add(User(name="owner", role=UserRole.ADMINISTRATOR))
        return key


def _fingerprint(key: bytes) -> str:
    return hashlib.sha256(key).hexdigest()[:16]
