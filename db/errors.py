"""The one exception for things that a user can cause and put right."""

import errno

DISK_FULL = (
    "The disk is full, so that was not done. Nothing is damaged: free some space, and try again."
)
STALE = "Nothing was done, because that has changed since you saw it. Look again at how it is now."


class UserError(Exception):
    """An error that a user can cause, with a message fit to show. Any other is a bug."""


class NotAllowed(UserError):
    """The session has ended, or its role is too low."""


def is_disk_full(error: BaseException) -> bool:
    """Recognise a full disk. As a UserError it would make an import skip the file."""
    cause = getattr(error, "orig", error)  # SQLAlchemy wraps the database's own
    return (
        getattr(cause, "errno", None) in (errno.ENOSPC, errno.EDQUOT)
        or getattr(cause, "sqlite_errorname", None) in ("SQLITE_FULL", "SQLITE_IOERR_SHMSIZE")
        or getattr(cause, "sqlstate", None) == "53100"
    )


def describe_fault(error: Exception) -> str:
    """Word an unexpected error for the user, without its message, which may hold their data."""
    if is_disk_full(error):
        return DISK_FULL
    if isinstance(error, MemoryError):
        return "The computer ran out of memory: close other programs, and try again."
    return (
        f"Wardlens met a fault of its own ({type(error).__name__}): the details are in the "
        "workspace's logs folder, so please report them."
    )
