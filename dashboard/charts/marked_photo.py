"""A photo with its objects outlined and named."""

from collections.abc import Sequence
from dataclasses import dataclass

from plotly.graph_objects import Figure, Scatter

from dashboard.charts.style import as_text, styled
from engine.ml.masks.geometry import outlines
from engine.ml.masks.rle import Box, Rle

LONGEST_NAME = 44


@dataclass(frozen=True)
class Mark:
    shape: Rle | Box
    text: str  # it carries the meaning, and the colour only repeats it
    colour: str


def marked_photo(
    source: str, width: int, height: int, marks: Sequence[Mark], tallest: int = 520
) -> Figure:
    """Draw labelled outlines on the picture at `source`, an address or a data URL."""
    figure = Figure()
    figure.add_layout_image(
        source=source,
        xref="x",
        yref="y",
        x=0,
        y=0,
        sizex=width,
        sizey=height,
        sizing="stretch",
        layer="below",
    )
    for number, mark in enumerate(marks):
        points = [point for ring in outlines(mark.shape) for point in (*ring, (None, None))]
        xs, ys = zip(*points, strict=True)
        for colour, thickness in (("white", 4), (mark.colour, 2)):
            figure.add_trace(
                Scatter(
                    x=xs,
                    y=ys,
                    mode="lines",
                    line={"color": colour, "width": thickness},
                    hoverinfo="skip",
                )
            )
        box = mark.shape if isinstance(mark.shape, Box) else mark.shape.box
        across = (box.x + box.width / 2) / width
        figure.add_annotation(
            x=across * width,
            # Neighbours' names stand at different heights, so that they do not cover each other.
            y=box.y + box.height * (0.1, 0.4, 0.7, 0.95)[number % 4],
            xanchor="left" if across < 0.1 else "right" if across > 0.9 else "center",
            text=as_text(mark.text, LONGEST_NAME),
            showarrow=False,
            bgcolor=mark.colour,
            font={"color": "white", "size": 12},
            borderpad=2,
        )
    styled(figure, tallest).update_layout(showlegend=False, margin={"l": 0, "r": 0, "t": 0, "b": 0})
    figure.update_xaxes(visible=False, range=[0, width], constrain="domain")
    return figure.update_yaxes(
        visible=False, range=[height, 0], scaleanchor="x", constrain="domain", constraintoward="top"
    )
