"""Counts, lists, durations and typed names as a sentence wants them."""

import unicodedata
from collections.abc import Sequence
from datetime import datetime


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def listed(items: Sequence[str], most: int = 6) -> str:
    """Join words as "a, b and c", or as "a, b and 7 more" past `most`."""
    shown = list(items) if len(items) <= most else [*items[:most], f"{len(items) - most} more"]
    return shown[0] if len(shown) == 1 else f"{', '.join(shown[:-1])} and {shown[-1]}"


def shortened(name: str, longest: int) -> str:
    """Shorten a name in the middle, because similar names usually differ at the end."""
    tail = longest // 3
    return name if len(name) <= longest else f"{name[: longest - tail - 1]}…{name[-tail:]}"


def percent(share: float | None) -> str:
    """Write a share to one decimal, never rounded up to a perfect score."""
    if share is None:
        return "cannot be measured"
    return f"{min(share, 0.999) if share < 1 else share:.1%}"


def whole_percent(share: float) -> str:
    """Write a share as a whole percent, never rounded to all or to nothing."""
    return f"{min(share, 0.99) if share < 1 else share:.0%}" if not 0 < share < 0.01 else "<1%"


def decimal(value: float | None) -> str:
    if value is None:
        return "cannot be measured"
    return f"{min(value, 0.99) if value < 1 else value:.2f}"


def span(low: str, high: str) -> str:
    """Write a range as "a to b", or as one value where its ends read the same."""
    return low if low == high else f"{low} to {high}"


def moment(at: datetime) -> str:
    """Write a time in this computer's time zone."""
    return f"{at.astimezone():%d %b %Y, %H:%M}"


def exactly(at: datetime) -> str:
    """Write a time for a record that may be read in another time zone."""
    return at.astimezone().isoformat(" ", "seconds")


def duration(seconds: float) -> str:
    if seconds < 90:
        return counted(max(1, round(seconds)), "second")
    if seconds < 90 * 60:
        return counted(round(seconds / 60), "minute")
    return f"{seconds / 3600:.1f} hours"


def file_size(size: int) -> str:
    return f"{size / 2**30:,.1f} GB" if size >= 2**30 else f"{size / 2**20:.1f} MB"


def tidy(text: str) -> str:
    """Remove extra spaces and invisible characters from typed text."""
    words = unicodedata.normalize("NFC", text).split()
    visible = ("".join(c for c in word if c.isprintable()) for word in words)
    return " ".join(word for word in visible if word)


def unaccented(text: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
