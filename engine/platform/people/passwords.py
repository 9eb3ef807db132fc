"""Passwords, as argon2id hashes."""

import threading
import unicodedata
from functools import cache

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError

from db.errors import UserError

SHORTEST, LONGEST = 10, 200

_hasher = PasswordHasher()
_turns = threading.Semaphore(2)  # each hash takes 64 MB


def hashed(password: str) -> str:
    if not SHORTEST <= len(password) <= LONGEST:
        raise UserError(
            f"A password needs {SHORTEST} to {LONGEST} characters. A few words will do."
        )
    with _turns:
        return _hasher.hash(_as_typed_anywhere(password))


def password_fits(stored: str | None, password: str) -> bool:
    """Check a password. It takes as long with none stored, so as to reveal no names."""
    against = stored or _decoy()
    try:
        with _turns:
            return _hasher.verify(against, _as_typed_anywhere(password)) and stored is not None
    except VerificationError:
        return False


@cache
def _decoy() -> str:
    return _hasher.hash("")


def _as_typed_anywhere(password: str) -> bytes:
    """Normalise a password, since keyboards differ in how they send an accent."""
    return unicodedata.normalize("NFKC", password).encode(errors="replace")
