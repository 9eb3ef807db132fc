"""What all charts share."""

from html import escape

from plotly.graph_objects import Figure

from dashboard import palette


def as_text(name: str, longest: int = 200) -> str:
    """Plotly renders some HTML, links included."""
    return escape(name if len(name) <= longest else name[: longest - 1] + "…", quote=False)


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
