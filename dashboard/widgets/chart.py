"""Shows a Plotly figure, and hears clicks on it."""

import streamlit as st
from plotly.graph_objects import Figure

from dashboard.widgets import address

CONFIG = {"displayModeBar": False, "doubleClick": False}


def chart(figure: Figure, key: str) -> None:
    st.plotly_chart(figure, key=key, config=CONFIG, theme=None)


def clickable_chart(figure: Figure, name: str) -> None:
    """For a `charts.grid` figure. A click goes into the address, for `address.cell(name)`."""
    # A new key after each click drops Plotly's own selection, which would dim the other cells.
    clicks = st.session_state.setdefault(f"{name} clicks", 0)
    key = f"{name}-chart-{clicks}"

    def clicked() -> None:
        st.session_state[f"{name} clicks"] = clicks + 1
        for point in st.session_state[key].selection.points[:1]:
            address.put(name, f"{int(point['y'])}-{int(point['x'])}", clears=[f"{name}_page"])

    st.plotly_chart(
        figure, key=key, config=CONFIG, theme=None, on_select=clicked, selection_mode="points"
    )
