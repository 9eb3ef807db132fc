"""Users' names as paths that stay inside an export, and are valid on Windows, macOS and Linux."""

import re
from collections import Counter
from collections.abc import Iterable

from engine.basics.wording import tidy

FORBIDDEN = re.compile(r'[<>:"/\\|?*]')
DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)
LONGEST_BYTES = 200


class Namer:
    """Hands out file names, never the same twice in any letter case."""

    def __init__(self) -> None:
        self._given: set[str] = set()
        self._asked: Counter[str] = Counter()

    def name(self, text: str) -> str:
        return self._unique([text])

    def path(self, text: str) -> str:
        return self._unique(part for part in text.split("/") if part not in ("", ".", ".."))

    def _unique(self, parts: Iterable[str]) -> str:
        path = wanted = "/".join(map(_valid, parts)) or "_"
        while path.casefold() in self._given:
            self._asked[wanted] += 1
            path = f"{wanted} ({self._asked[wanted] + 1})"
        self._given.add(path.casefold())
        return path


def _valid(name: str) -> str:
    name = FORBIDDEN.sub("_", tidy(name)).encode()[:LONGEST_BYTES].decode(errors="ignore")
    name = name.strip(". ")
    return f"_{name}" if not name or DEVICE.match(name) else name
