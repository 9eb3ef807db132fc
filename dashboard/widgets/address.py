"""Widgets whose value lives in the page's address, so Back, a reload or a link shows the same view.

When the address asks for something that is not there, the page says so. `history.js` makes all the
changes that follow from one click a single step of Back.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from datetime import date
from math import ceil
from typing import Any, TypeVar

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from dashboard.widgets import text

Amount = TypeVar("Amount", int, float)
FIRST_DAY, LAST_DAY = date(2000, 1, 1), date(2099, 12, 31)

_notices: ContextVar[DeltaGenerator | None] = ContextVar("notices", default=None)


@contextmanager
def notices() -> Iterator[None]:
    """Keep a place above a page for `say_missing`, since a widget may be in a closed menu."""
    token = _notices.set(st.container(key="notices"))
    try:
        yield
    finally:
        _notices.reset(token)


def say_missing(what: str, instead: str) -> None:
    with _notices.get() or st.container():
        text.note(f"This address asks for {what} that is not here. {instead}", "warning")


def number(name: str) -> int | None:
    written = st.query_params.get(name, "")
    return int(written) if re.fullmatch("[0-9]{1,9}", written) else None


def cell(name: str, rows: int, columns: int) -> tuple[int, int] | None:
    """Read a chart's row and column from the address."""
    found = re.fullmatch(r"([0-9]{1,6})-([0-9]{1,6})", st.query_params.get(name, ""))
    if found and int(found[1]) < rows and int(found[2]) < columns:
        return int(found[1]), int(found[2])
    return None


def put(name: str, value: object | None, clears: Sequence[str] = ()) -> None:
    """Set one name in the address, or drop it with None, and drop the names in `clears`."""
    query = {key: each for key, each in st.query_params.items() if key not in (name, *clears)}
    if value not in (None, ""):
        query[name] = str(value)
    if query != st.query_params.to_dict():
        st.query_params.from_dict(query)


def carried() -> dict[str, str]:
    """Return this tab's last `pinned` choices, for the top bar's links, which have no query."""
    last: dict[str, str] = st.session_state.setdefault("carried choices", {})
    return last


def pinned(
    name: str,
    label: str,
    options: Mapping[str, str],
    clears: Sequence[str] = (),
    *,
    bare: bool = False,
    carry: bool = True,
) -> str | None:
    """Choose what a page is about, such as its run. The choice is always written in the address.

    So it stays when a newer option appears. None means that the address names something else: the
    caller says why, and shows nothing in its place.
    """
    last = carried() if carry else {}
    if not st.query_params.get(name):
        put(name, last[name] if last.get(name) in options else next(iter(options)))
    if chosen := _selectbox(name, label, options, clears, bare=bare):
        last[name] = chosen
    return chosen


def select(
    name: str,
    label: str,
    options: Mapping[str, str],
    clears: Sequence[str] = (),
    *,
    bare: bool = False,
) -> str:
    """Choose from a list. `options` map the address's value to its words. The first is default."""
    return _or_default(_selectbox(name, label, options, clears, bare=bare), label, options)


def narrow(name: str, label: str, options: Mapping[str, str], clears: Sequence[str]) -> str:
    """Choose a filter. It is empty while anything will do."""
    return select(name, label, {"": "Any", **options}, clears)


def switch(name: str, label: str, options: Mapping[str, str], clears: Sequence[str] = ()) -> str:
    """Choose from a row of buttons. These render Markdown, so use our own words only."""
    chosen = st.segmented_control(
        label,
        list(options),
        format_func=options.__getitem__,
        required=True,
        label_visibility="collapsed",
        **_bound(name, _wanted(name, options), clears),
    )
    return _or_default(chosen, label, options)


def several(
    name: str, label: str, options: Mapping[str, str], default: Sequence[str], clears: Sequence[str]
) -> list[str]:
    """Choose any number of the options. Like `pinned`, the choice is always in the address."""
    if not st.query_params.get(name):
        put(name, ",".join(default))
    wanted = [each for each in dict.fromkeys(st.query_params[name].split(",")) if each != "none"]
    known = [each for each in wanted if each in options]
    if known != wanted:
        say_missing(f'a choice of "{label}"', "It is left out.")
    binding = _bound(name, known, clears, lambda chosen: ",".join(chosen) or "none")
    return list(st.multiselect(label, list(options), format_func=options.__getitem__, **binding))


def amount(
    widget: Callable[..., Any],
    name: str,
    label: str,
    limits: tuple[Amount, Amount],
    default: Amount,
    clears: Sequence[str] = (),
    **looks: Any,
) -> Amount:
    """Choose a number with `st.slider` or `st.number_input`, which gets the `looks`."""
    kind, (low, high) = type(limits[0]), limits
    try:
        value = kind(st.query_params.get(name, default))
    except ValueError:
        value = low - 1
    if not low <= value <= high:
        say_missing(f'a value of "{label}"', f"It is {default:g} instead.")
        value = default
    return kind(widget(label, low, high, **_bound(name, value, clears, "{:g}".format), **looks))


def day(name: str, label: str, clears: Sequence[str] = ()) -> date | None:
    """Choose a day, or none."""
    value = None
    with suppress(ValueError):
        value = date.fromisoformat(st.query_params.get(name, ""))
    if name in st.query_params and not (value and FIRST_DAY <= value <= LAST_DAY):
        say_missing(f'a value of "{label}"', "It is left out.")
        value = None
    binding = _bound(name, value, clears)
    chosen: date | None = st.date_input(label, None, FIRST_DAY, LAST_DAY, **binding)
    return chosen


def pager(
    name: str, total: int, per_page: int, showing: int | None = None, clears: Sequence[str] = ()
) -> int:
    """Choose a page, and return its offset. With `showing`, it is the page that has that place."""
    pages = ceil(total / per_page)
    if pages <= 1:
        return 0
    page = min(number(name) or 1, pages) if showing is None else showing // per_page + 1
    return (st.pagination(pages, **_bound(name, page, clears)) - 1) * per_page


def _selectbox(
    name: str, label: str, options: Mapping[str, str], clears: Sequence[str], *, bare: bool
) -> str | None:
    chosen: str | None = st.selectbox(
        label,
        list(options),
        format_func=options.__getitem__,
        placeholder=f"{label}: choose one",
        label_visibility="collapsed" if bare else "visible",
        **_bound(name, _wanted(name, options), clears),
    )
    return chosen


def _wanted(name: str, options: Mapping[str, str]) -> str | None:
    """Return the option that the address names, or None to leave the widget empty."""
    wanted = st.query_params.get(name) or next(iter(options))
    return wanted if wanted in options else None


def _or_default(chosen: str | None, label: str, options: Mapping[str, str]) -> str:
    if chosen is None:
        chosen = next(iter(options))
        say_missing(f'a choice of "{label}"', f'"{options[chosen]}" is shown instead.')
    return chosen


def _bound(
    name: str, value: object, clears: Sequence[str], write: Callable[[Any], str] = str
) -> dict[str, Any]:
    """Build the arguments that make a widget show `value` and write changes to the address."""
    key = f"address-{name}"
    st.session_state[key] = value

    def store() -> None:
        chosen = st.session_state[key]
        put(name, None if chosen is None else write(chosen), clears)

    return {"key": key, "on_change": store}
