"""Hides whole datasets from a connection, whatever query is run on it.

Each table that a query names is shadowed by a common table expression of the same name, which
leaves out the hidden rows. A row belongs to the dataset that its foreign keys lead to, so a new
table or query needs no code here. With nothing to hide, queries run as they were written.
"""

import re
from collections.abc import Collection, Mapping
from functools import cache, lru_cache
from typing import Any

from sqlalchemy import Connection, Delete, ForeignKeyConstraint, Table, Update, event, text

from db.errors import NotAllowed
from db.tables import Base

DATASETS, PICTURES = "datasets", "pictures"
NO_SUCH_DATASET = "That dataset is not here."

Links = Mapping[str, list[ForeignKeyConstraint]]

_QUERY = re.compile(r"\s*(?:(WITH(?: RECURSIVE)?)\s|(?=SELECT\b|\())", re.IGNORECASE)


def hide(connection: Connection, dataset_ids: Collection[int], *, writing: bool) -> None:
    """Make these datasets absent from the connection, until it is closed.

    A writer still finds every picture, because the same pixels are stored only once.
    """
    if not dataset_ids:
        return
    schema = f'"{connection.dialect.default_schema_name}"'
    visible = _conditions(schema, tuple(sorted(dataset_ids)), with_pictures=not writing)

    @event.listens_for(connection, "before_execute", retval=True, named=True)
    def spare_hidden_rows(clauseelement: Any, multiparams: Any, params: Any, **_: Any) -> Any:
        if isinstance(clauseelement, Update | Delete) and (
            condition := visible.get(clauseelement.table.description)
        ):
            clauseelement = clauseelement.where(text(condition))
        return clauseelement, multiparams, params

    @event.listens_for(connection, "before_cursor_execute", retval=True, named=True)
    def shadow_tables(statement: str, parameters: Any, context: Any, **_: Any) -> Any:
        if context.isinsert and any(
            row.get("dataset_id") in dataset_ids for row in context.compiled_parameters
        ):
            raise NotAllowed(NO_SUCH_DATASET)
        return _shadowed(statement, schema, visible), parameters


def shared_tables() -> set[str]:
    """Name the tables that lead to no dataset and no picture, of which nothing is hidden."""
    return set(Base.metadata.tables) - set(_links_to(DATASETS)) - set(_links_to(PICTURES))


def _shadowed(statement: str, schema: str, visible: Mapping[str, str]) -> str:
    start = _QUERY.match(statement)
    if not (start and (named := sorted(visible.keys() & re.findall(r"\w+", statement)))):
        return statement
    shadows = ", ".join(
        f'"{name}" AS NOT MATERIALIZED (SELECT * FROM {schema}."{name}" WHERE {visible[name]})'
        for name in named
    )
    rest = statement[start.end() :]
    return f"{start[1]} {shadows}, {rest}" if start[1] else f"WITH {shadows} {rest}"


@lru_cache(maxsize=64)
def _conditions(schema: str, hidden: tuple[int, ...], *, with_pictures: bool) -> dict[str, str]:
    """Write, for each table, the SQL condition that its visible rows meet."""
    visible = _inherited(schema, DATASETS, f'"{DATASETS}".id NOT IN ({",".join(map(str, hidden))})')
    if with_pictures:  # one is visible if a visible row of any dataset points at it
        uses = " OR ".join(
            _exists(schema, key, key.table, visible[name])
            for name in visible
            for key in _keys(Base.metadata.tables[name])
            if key.referred_table.name == PICTURES
        )
        visible = _inherited(schema, PICTURES, f"({uses})") | visible
    return visible


def _inherited(schema: str, root: str, condition: str) -> dict[str, str]:
    """Pass the root table's condition on to each table that leads to it."""
    visible = {root: condition}
    for name, keys in _links_to(root).items():
        if keys:
            visible[name] = " AND ".join(
                f"NOT {_exists(schema, key, parent, f'NOT ({visible[parent.name]})')}"
                for key in keys
                for parent in [key.referred_table]
            )
    return visible


def _exists(schema: str, key: ForeignKeyConstraint, table: Table, condition: str) -> str:
    """Ask for a row of `table`, which is at either end of the key, that meets the condition."""
    child, parent = key.table.name, key.referred_table.name
    joined = " AND ".join(
        f'"{child}"."{part.parent.name}" = "{parent}"."{part.column.name}"' for part in key.elements
    )
    return f'EXISTS (SELECT 1 FROM {schema}."{table.name}" WHERE {joined} AND {condition})'


@cache
def _links_to(root: str) -> Links:
    """Find the foreign keys by which each table leads to `root`, parents before their children.

    That is the key with the shortest way of those that every row has, or else all that it may have.
    """
    links: dict[str, list[ForeignKeyConstraint]] = {root: []}
    steps = {root: 0}
    for table in Base.metadata.sorted_tables:
        keys = [key for key in _keys(table) if key.referred_table.name in links]
        if keys and table.name != root:
            keys.sort(key=lambda key: steps[key.referred_table.name])
            required = [key for key in keys if not any(each.nullable for each in key.columns)]
            links[table.name] = required[:1] or keys
            steps[table.name] = steps[links[table.name][0].referred_table.name] + 1
    return links


def _keys(table: Table) -> list[ForeignKeyConstraint]:
    return sorted(table.foreign_key_constraints, key=lambda key: list(key.column_keys))
