"""Shows a Plotly figure, and hears clicks on it."""

from collections.abc import Sequence

import streamlit as st
from plotly.graph_objects import Figure
from streamlit.delta_generator import DeltaGenerator

from dashboard.widgets import address

CONFIG = {"displayModeBar": False, "doubleClick": False}


def chart(figure: Figure, key: str) -> None:
    st.plotly_chart(figure, key=key, config=CONFIG, theme=None)


def clickable_chart(
    figure: Figure, name: str, clears: Sequence[str] = (), key: str | None = None
) -> None:
    """A click, or a choice by keyboard, puts the point's data into the address under `name`."""
    # A new key after each click drops Plotly's own selection, which would dim the other cells.
    clicks = st.session_state.setdefault(f"{name} clicks", 0)
    chart_key, list_key = f"{key or name}-chart-{clicks}", f"{key or name}-list"
    choices: dict[str, str] = figure.layout.meta or {}
    chosen = st.query_params.get(name)
    st.session_state[list_key] = chosen if chosen in choices else None
    cleared = [f"{name}_page", *clears]

    def clicked() -> None:
        st.session_state[f"{name} clicks"] = clicks + 1
        for point in st.session_state[chart_key].selection.points[:1]:
            address.put(name, point["customdata"][0], cleared)

    with st.container(key=f"choosable-{key or name}"):
        st.plotly_chart(
            figure,
            key=chart_key,
            config=CONFIG,
            theme=None,
            on_select=clicked,
            selection_mode="points",
        )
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


def lasso_chart(figure: Figure, key: str) -> list[int]:
    """The data of the points that are circled, or clicked."""
    state = st.plotly_chart(
        figure,
        key=key,
        config=CONFIG,
        theme=None,
        on_select="rerun",
        selection_mode=("lasso", "points"),
    )
    return [point["customdata"][0] for point in state["selection"]["points"]]


def chart_and_images(n_classes: int) -> Sequence[DeltaGenerator]:
    """Places for a matrix and for the images behind it. A large matrix needs the whole width."""
    if n_classes > 25:
        return st.container(), st.container()
    return st.columns([3, 2] if n_classes > 10 else 2, gap="large")
