"""How a call shows its progress and its cautions, on standard error, and how it fails."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from db.errors import DISK_FULL, UserError, is_disk_full
from engine.basics.progress import Progress

BAR = "{desc} {bar} {percentage:3.0f}%"


def printable(text: str) -> str:
    """A file's name can hold control characters, which a terminal would obey."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text)


@contextmanager
def user_errors() -> Iterator[None]:
    """Raise a full disk, or a file that cannot be opened, as a UserError."""
    try:
        yield
    except Exception as error:
        if is_disk_full(error):
            raise UserError(DISK_FULL) from error
        if not isinstance(error, OSError):
            raise
        where = f" ({error.filename})" if error.filename else ""
        raise UserError(
            f"A file could not be read or written: {error.strerror or error}{where}."
        ) from error


@dataclass(frozen=True)
class Console:
    quiet: bool = False  # about progress. A caution is always shown

    def caution(self, *sentences: str) -> None:
        for sentence in sentences:
            print(printable(sentence), file=sys.stderr)

    @contextmanager
    def working(self) -> Iterator[Progress]:
        """Show a bar in a terminal or a notebook, and otherwise a line for each stage."""
        from tqdm import tqdm

        watched, shown = sys.stderr.isatty() or "ipykernel" in sys.modules, ""
        hidden = self.quiet or not watched

        def report(stage: str, done: float) -> None:
            nonlocal shown
            if stage != shown and not (watched or self.quiet):
                self.caution(stage)
            if not hidden:
                bar.update(min(done, 1) - bar.n)
                bar.set_description_str(printable(stage), refresh=stage != shown)
            shown = stage

        with (
            user_errors(),
            tqdm(total=1, bar_format=BAR, leave=False, miniters=0, disable=hidden) as bar,
        ):
            yield report
