"""Wardlens from Python: `wardlens.open(folder)` gives a workspace, with its datasets and runs.

docs/python.md describes it. The engine is loaded at first use, and torch only with a network.
"""

from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

__all__ = [
    "Answer",
    "Dataset",
    "Run",
    "UserError",
    "Workspace",
    "open",
    "restore",
    "sample_size",
    "write_charts",
    "write_report",
]

for _name in ("dashboard", "db", "engine"):
    _file = getattr(find_spec(_name), "origin", None)
    if _file and Path(_file).parent.parent != Path(__file__).parent.parent:
        raise ImportError(f'{_file} hides the package "{_name}" of Wardlens: rename it.')

if TYPE_CHECKING:
    from wardlens._public import (
        Answer,
        Dataset,
        Run,
        UserError,
        Workspace,
        open,
        restore,
        sample_size,
        write_charts,
        write_report,
    )
else:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from wardlens import _public

        return getattr(_public, name)

    def __dir__() -> list[str]:
        return __all__
