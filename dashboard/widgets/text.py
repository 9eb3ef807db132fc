"""The one way in which users' text reaches a page.

Streamlit reads Markdown, links and images included, in nearly every label and alert, and no
escaping turns all of that off. So anything that may hold a name is written here, as escaped HTML.
Widget labels are our own words only. The options of a select box are safe.
"""

from collections.abc import Iterable, Mapping, Sequence
from html import escape
from typing import Literal

import streamlit as st

from dashboard.widgets.glossary import TERMS


def lead(text: str) -> None:
    _paragraph("wl-lead", text)


def name(text: str) -> None:
    _paragraph("wl-name", text)


def plain(text: str) -> None:
    _paragraph("wl-text", text)


def small(text: str) -> None:
    _paragraph("wl-small", text)


def note(text: str, tone: Literal["info", "success", "warning", "error"] = "info") -> None:
    role = "alert" if tone == "error" else "status"
    st.html(f'<p class="wl-note wl-{tone}" role="{role}">{escape(text)}</p>')


def chips(items: Iterable[tuple[str, str | None]]) -> None:
    """Pairs of text and colour."""
    spans = []
    for text, colour in items:
        dot = f'<i style="background: {colour}"></i>' if colour else ""
        spans.append(f'<span class="wl-chip">{dot}{escape(text)}</span>')
    st.html(f'<div class="wl-chips">{"".join(spans)}</div>')


def table(rows: Sequence[Mapping[str, str]]) -> None:
    """Headers that are in the glossary explain themselves."""
    head = "".join(f'<th scope="col">{_term(column)}</th>' for column in rows[0])
    cells = ("".join(f"<td>{escape(cell)}</td>" for cell in row.values()) for row in rows)
    body = "".join(f"<tr>{row}</tr>" for row in cells)
    st.html(f'<div class="wl-table"><table><tr>{head}</tr>{body}</table></div>')


def picture(url: str, description: str) -> None:
    st.html(f'<img class="wl-picture" src="{escape(url)}" alt="{escape(description)}">')


def picture_strip(urls: Iterable[str], *, whole: bool = False) -> None:
    """Six cropped squares to a row, or three `whole` pictures."""
    images = "".join(f'<img src="{escape(url)}" alt="">' for url in urls)
    st.html(f'<div class="wl-strip{" wl-whole" if whole else ""}">{images}</div>')


def _paragraph(style: str, text: str) -> None:
    st.html(f'<p class="{style}">{escape(text)}</p>')


def _term(word: str) -> str:
    if word not in TERMS:
        return escape(word)
    return f'<abbr title="{escape(TERMS[word])}">{escape(word)}</abbr>'
