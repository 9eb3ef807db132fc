"""Turns bytes into text, in the encoding that the user names or the one that fits best."""

import re
from collections.abc import Sequence

from db.errors import UserError

# The code pages of each kind of Windows: that of its text files, and that of its zips' names.
CODE_PAGES = {
    "Western European": ("cp1252", "cp850"),
    "Central European": ("cp1250", "cp852"),
    "Cyrillic": ("cp1251", "cp866"),
    "Greek": ("cp1253", "cp737"),
    "Turkish": ("cp1254", "cp857"),
    "Hebrew": ("cp1255", "cp862"),
    "Arabic": ("cp1256", "cp720"),
    "Baltic": ("cp1257", "cp775"),
    "Thai": ("cp874", "cp874"),
    "Japanese": ("cp932", "cp932"),
    "Korean": ("cp949", "cp949"),
    "Simplified Chinese": ("gb18030", "gb18030"),
    "Traditional Chinese": ("cp950", "cp950"),
}
# What a user may choose from. Commas part the encodings of which either may apply.
ENCODINGS = {title: ",".join(dict.fromkeys(pages)) for title, pages in CODE_PAGES.items()}
OF_FILES, OF_NAMES = zip(*CODE_PAGES.values(), strict=True)
# Western European wins a near tie: on a few words, Spanish looks much like Polish.
FAVOURED = dict.fromkeys(CODE_PAGES["Western European"], 1.3)
UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")


def decode(
    data: bytes, encoding: str | None = None, usual: Sequence[str] = OF_FILES
) -> tuple[str, str | None]:
    """Return the text, and its code page if that was a guess. Unicode is always read as Unicode."""
    import chardet  # slow to import

    pages = [name.strip() for name in encoding.split(",")] if encoding else usual
    try:
        guesses = chardet.detect_all(
            data,
            ignore_threshold=True,
            max_bytes=len(data) + 1,
            include_encodings=[*UNICODE, *pages],
            no_match_encoding=pages[0],
            compat_names=False,
        )
    except ValueError:
        raise UserError(
            f'There is no encoding called "{encoding}": give one such as cp1251.'
        ) from None
    likeliest = max(guesses, key=lambda g: g["confidence"] * FAVOURED.get(g["encoding"] or "", 1))
    if (found := likeliest["encoding"]) is None:
        raise UserError("It is not a text file.")
    try:
        return data.decode(found), None if encoding or found in UNICODE else found
    except UnicodeDecodeError:
        raise UserError(f"It is not in the encoding {found}: name the one that it is in.") from None


def undecoded(name: str) -> str | bytes:
    """Give back the bytes of a name that is no UTF-8, which Python holds as surrogates."""
    return name.encode(errors="surrogateescape") if re.search("[\udc80-\udcff]", name) else name


def decode_names(
    names: Sequence[str | bytes], encoding: str | None
) -> tuple[list[str], str | None]:
    """Decode the file names that are still bytes, together, since each alone says too little."""
    raw = [name for name in names if isinstance(name, bytes)]
    if not raw:
        return list(map(str, names)), None
    text, guessed = decode(
        b"\n".join(name.replace(b"\n", b" ") for name in raw), encoding, OF_NAMES
    )
    decoded = iter(text.split("\n"))
    return [next(decoded, "") if isinstance(name, bytes) else name for name in names], guessed


def guess_note(what: str, code_page: str) -> str:
    """Say which code page was guessed for `what`, and how to choose another."""
    return (
        f"Read {what} in the encoding {code_page}, which is a guess. If the letters look wrong, "
        "choose another on the Import page, or with --encoding."
    )
