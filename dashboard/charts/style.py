"""What all charts share."""

from collections.abc import Mapping, Sequence
from html import escape
from typing import Any

from plotly.graph_objects import Figure, Scatter

from dashboard import palette
from engine.basics.wording import shortened

DASHES = ("solid", "dash", "dot", "dashdot", "longdash")


def as_text(name: str, longest: int = 200) -> str:
    """Plotly renders some HTML, links included."""
    return escape(shortened(name, longest), quote=False)


def clickable_line(
    x: Sequence[float], y: Sequence[float], fold: int, name: str, hover: str
) -> Scatter:
    """Draw a fold's line in its colour and dash, with invisible points to click."""
    place = max(fold - 1, 0)
    return Scatter(
        x=x,
        y=y,
        name=name,
        mode="lines+markers",
        marker={"opacity": 0},
        line={
            "color": palette.class_colour(place),
            "dash": DASHES[place % len(DASHES)],
            "width": 2,
        },
        customdata=[[fold]] * len(x),
        hovertemplate=hover,
    )


def with_choices(figure: Figure, choices: Mapping[Any, str]) -> Figure:
    """Attach each click's value and description, so that a keyboard can choose too."""
    return figure.update_layout(meta={str(data): words for data, words in choices.items()})


def styled(figure: Figure, height: int) -> Figure:
    figure.update_layout(
        template="none",
        height=height,
        margin={"l": 8, "r": 8, "t": 8, "b": 8},
        font={"family": "Source Sans, system-ui, sans-serif", "size": 13, "color": palette.INK},
        hoverlabel={"bgcolor": "white", "bordercolor": palette.LINE, "font_color": palette.INK},
        paper_bgcolor="white",
        plot_bgcolor="white",
    )
    axes = {"automargin": True, "fixedrange": True, "zeroline": False, "title_standoff": 10}
    return figure.update_xaxes(**axes).update_yaxes(**axes)
