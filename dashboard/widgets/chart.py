"""Shows a Plotly figure, and hears clicks on it."""

import zlib
from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Callable, Collection, Sequence
from typing import Any, Literal

import numpy as np
import streamlit as st
from plotly.graph_objects import Figure
from streamlit.delta_generator import DeltaGenerator

from dashboard.widgets import address

CONFIG = {"displayModeBar": False, "doubleClick": False}
MOST_CIRCLED_BYTES = 100_000
MOST_ROWS = 20


def chart(figure: Figure, key: str) -> None:
    st.plotly_chart(figure, key=key, config=CONFIG, theme=None)


def clickable_chart(
    figure: Figure, name: str, clears: Sequence[str] = (), key: str | None = None
) -> None:
    """Show a chart. A click, or a choice by keyboard, puts the point's data into the address."""
    key, cleared = key or name, [f"{name}_page", *clears]
    choices: dict[str, str] = figure.layout.meta or {}
    chosen, list_key = st.query_params.get(name), f"{key}-list"
    st.session_state[list_key] = chosen if chosen in choices else None
    drawn = (str(data[0]) for trace in figure.data for data in trace.customdata or ())
    if chosen and key == name and chosen not in drawn:  # charts that share a name may differ
        address.say_missing("a part of a chart", "None is chosen.")

    with st.container(key=f"choosable-{key}"):
        _selectable(figure, key, "points", lambda data: address.put(name, data[0], cleared))
        # Plotly takes no keys. This list appears under the chart when Tab reaches it.
        st.selectbox(
            "Show the images of",
            list(choices),
            None,
            choices.__getitem__,
            list_key,
            on_change=lambda: address.put(name, st.session_state[list_key], cleared),
            placeholder="Choose a part of the chart",
        )


def lasso_chart(figure: Figure, name: str, ids: Collection[int]) -> list[int]:
    """Show a chart whose points' data are `ids`, and return those that are circled or clicked."""
    wanted = _unpacked(st.query_params.get(name, ""))
    circled = wanted.intersection(ids)
    if name in st.query_params and (circled != wanted or not wanted):
        address.say_missing("a part of the map", "It is left out.")
    for trace in figure.data if circled else ():
        trace.selectedpoints = [n for n, data in enumerate(trace.customdata) if data[0] in circled]
    _selectable(
        figure, name, "lasso", lambda data: address.put(name, _packed(data), [f"{name}_page"])
    )
    return sorted(circled)


def _selectable(
    figure: Figure, key: str, mode: Literal["points", "lasso"], choose: Callable[[list[Any]], None]
) -> None:
    # A new key after each choice drops Plotly's own selection, so that only the address holds it.
    choices = st.session_state.setdefault(f"{key} choices", 0)
    chart_key = f"{key}-chart-{choices}"

    def selected() -> None:
        st.session_state[f"{key} choices"] = choices + 1
        if points := st.session_state[chart_key].selection.points:
            choose([point["customdata"][0] for point in points])

    st.plotly_chart(
        figure,
        key=chart_key,
        config=CONFIG,
        theme=None,
        on_select=selected,
        selection_mode=(mode, "points"),
    )


def _packed(ids: Sequence[int]) -> str:
    """Write ids as their compressed gaps, so that thousands fit in an address."""
    gaps = np.diff(np.unique(ids), prepend=0).astype("<u4")
    return urlsafe_b64encode(zlib.compress(gaps.tobytes())).decode()


def _unpacked(written: str) -> set[int]:
    try:
        gaps = zlib.decompressobj().decompress(urlsafe_b64decode(written), MOST_CIRCLED_BYTES)
        return set(np.frombuffer(gaps, "<u4").cumsum().tolist())
    except (ValueError, zlib.error):
        return set()


def chart_and_images(n_classes: int) -> Sequence[DeltaGenerator]:
    """Make places for a matrix and, beside it, its images."""
    left, right = st.columns([3, 2] if n_classes > 10 else 2, gap="large")
    return left, right.container(key="beside")


def rows_in_view(name: str, order: Sequence[int], chosen: int | None) -> Sequence[int]:
    """Page through the rows of a long chart or table. A `chosen` row's page is the one shown."""
    place = order.index(chosen) if chosen in order else None
    offset = address.pager(f"{name}_rows", len(order), MOST_ROWS, place, [name, f"{name}_page"])
    return order[offset : offset + MOST_ROWS]
