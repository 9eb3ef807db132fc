"""Widgets whose value lives in the page's address, so a reload or a link lands on the same view."""

import re
from collections.abc import Mapping, Sequence
from math import ceil

import streamlit as st


def number(name: str) -> int | None:
    text = st.query_params.get(name, "")
    return int(text) if text.isascii() and text.isdigit() and len(text) < 10 else None


def cell(name: str, rows: int, columns: int) -> tuple[int, int] | None:
    """A row and a column, if the address holds a pair that exists."""
    found = re.fullmatch(r"([0-9]{1,6})-([0-9]{1,6})", st.query_params.get(name, ""))
    if found and int(found[1]) < rows and int(found[2]) < columns:
        return int(found[1]), int(found[2])
    return None


def put(name: str, value: object | None, clears: Sequence[str] = ()) -> None:
    """Changes the address in one step, and only if it differs: each change is a step of "back"."""
    query = {key: text for key, text in st.query_params.items() if key not in (name, *clears)}
    if value not in (None, ""):
        query[name] = str(value)
    if query != st.query_params.to_dict():
        st.query_params.from_dict(query)


def select(
    name: str,
    label: str,
    options: Mapping[str, str],
    clears: Sequence[str] = (),
    *,
    bare: bool = False,
) -> str:
    """`options` go from the value in the address to the words shown. The first is the default."""
    key = _load(name, options)
    chosen = st.selectbox(
        label,
        list(options),
        format_func=options.__getitem__,
        key=key,
        on_change=_store,
        args=(name, key, clears),
        label_visibility="collapsed" if bare else "visible",
    )
    return str(chosen)


def narrow(name: str, label: str, options: Mapping[str, str], clears: Sequence[str]) -> str:
    """Like `select`, for a filter. It is empty while anything will do."""
    return select(name, label, {"": "Any", **options}, clears)


def several(
    name: str, label: str, options: Mapping[str, str], default: Sequence[str], clears: Sequence[str]
) -> list[str]:
    """Like `select`, for any number of the options."""
    key, wanted = f"address-{name}", st.query_params.get(name, ",".join(default)).split(",")
    st.session_state[key] = [each for each in dict.fromkeys(wanted) if each in options]
    return st.multiselect(
        label,
        list(options),
        format_func=options.__getitem__,
        key=key,
        on_change=lambda: put(name, ",".join(st.session_state[key]) or "none", clears),
    )


def switch(name: str, label: str, options: Mapping[str, str], clears: Sequence[str] = ()) -> str:
    """Like `select`, as a row of buttons. These render Markdown, so use our own words only."""
    key = _load(name, options)
    chosen = st.segmented_control(
        label,
        list(options),
        format_func=options.__getitem__,
        required=True,
        key=key,
        on_change=_store,
        args=(name, key, clears),
        label_visibility="collapsed",
    )
    return str(chosen)


def pager(name: str, total: int, per_page: int) -> int:
    """The offset of the chosen page."""
    pages = ceil(total / per_page)
    if pages <= 1:
        return 0
    key = f"address-{name}"
    st.session_state[key] = min(number(name) or 1, pages)
    return (st.pagination(pages, key=key, on_change=_store, args=(name, key, ())) - 1) * per_page


def _load(name: str, options: Mapping[str, str]) -> str:
    key, wanted = f"address-{name}", st.query_params.get(name)
    st.session_state[key] = wanted if wanted in options else next(iter(options))
    return key


def _store(name: str, key: str, clears: Sequence[str]) -> None:
    put(name, st.session_state[key], clears)
