"""The one way in which users' text reaches a page.

Streamlit reads Markdown, links and images included, in nearly every label and alert, and no
escaping turns all of that off. So anything that may hold a name is written here, as escaped HTML.
Widget labels are our own words only. The options of a select box are safe.
"""

from collections.abc import Iterable, Mapping, Sequence
from html import escape
from typing import Literal, NamedTuple

import streamlit as st

from dashboard.markup import table_html

Tone = Literal["info", "success", "warning", "error"]


class Entry(NamedTuple):
    title: str
    detail: str
    url: str
    tone: Tone


def lead(text: str) -> None:
    _paragraph("wl-lead", text)


def name(text: str) -> None:
    _paragraph("wl-name", text)


def plain(text: str) -> None:
    _paragraph("wl-text", text)


def small(text: str) -> None:
    _paragraph("wl-small", text)


def note(text: str, tone: Tone = "info") -> None:
    role = "alert" if tone == "error" else "status"
    st.html(f'<p class="wl-note wl-{tone}" role="{role}">{escape(text)}</p>')


def chips(items: Iterable[tuple[str, str | None]]) -> None:
    """Show pairs of text and colour as chips."""
    spans = []
    for text, colour in items:
        dot = f'<i style="background: {colour}"></i>' if colour else ""
        spans.append(f'<span class="wl-chip">{dot}{escape(text)}</span>')
    st.html(f'<div class="wl-chips">{"".join(spans)}</div>')


def link(label: str, url: str, *, primary: bool = False) -> None:
    """Show a button that leads to a page outside Streamlit, in this tab."""
    style = "wl-link wl-primary" if primary else "wl-link"
    st.html(f'<a class="{style}" href="{escape(url)}">{escape(label)}</a>', width="content")


def entries(items: Iterable[Entry]) -> None:
    """Show notes, each of which is a link."""
    links = (
        f'<a class="wl-note wl-{tone}" href="{escape(url)}">'
        f"<span><b>{escape(title)}</b><br>{escape(detail)}</span></a>"
        for title, detail, url, tone in items
    )
    st.html(f'<div class="wl-entries">{"".join(links)}</div>')


def table(rows: Sequence[Mapping[str, str]]) -> None:
    st.html(f'<div class="wl-table">{table_html(rows)}</div>')


def picture(url: str, description: str) -> None:
    st.html(f'<img class="wl-picture" src="{escape(url)}" alt="{escape(description)}">')


def picture_strip(urls: Iterable[str], *, whole: bool = False) -> None:
    """Six cropped squares to a row, or three `whole` pictures."""
    images = "".join(f'<img src="{escape(url)}" alt="">' for url in urls)
    st.html(f'<div class="wl-strip{" wl-whole" if whole else ""}">{images}</div>')


def _paragraph(style: str, text: str) -> None:
    st.html(f'<p class="{style}">{escape(text)}</p>')
