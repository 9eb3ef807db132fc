"""Tells SQLite's query planner what it cannot know, as we gather no statistics."""

from typing import Any

from sqlalchemy import Grouping
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler


class Often(Grouping[bool]):
    """A condition that many rows meet, such as being of a dataset.

    SQLite otherwise expects ten rows from any index. To find a few objects by their ids, it would
    go through all images of their dataset.
    """

    inherit_cache = True


@compiles(Often, "sqlite")
def _with_likelihood(condition: Often, compiler: SQLCompiler, **options: Any) -> str:
    return f"likelihood({compiler.process(condition.element, **options)}, 0.01)"
