"""HTML that pages and reports share. Every text in it is escaped."""

from collections.abc import Mapping, Sequence
from html import escape

from dashboard.widgets.glossary import TERMS


def table_html(rows: Sequence[Mapping[str, str]]) -> str:
    """Write rows as an HTML table, whose headers show their glossary entries."""
    head = "".join(f'<th scope="col">{_term(column)}</th>' for column in rows[0])
    cells = (
        "".join(
            f"<td>{escape(cell) if place else _term(cell)}</td>"
            for place, cell in enumerate(row.values())
        )
        for row in rows
    )
    body = "".join(f"<tr>{row}</tr>" for row in cells)
    return f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"


def _term(word: str) -> str:
    if word not in TERMS:
        return escape(word)
    return f'<abbr title="{escape(TERMS[word])}">{escape(word)}</abbr>'
