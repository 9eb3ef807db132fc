"""The t-SNE map of a dataset."""

from collections import defaultdict
from collections.abc import Sequence

from plotly.graph_objects import Figure, Scatter

from dashboard import palette
from dashboard.charts.style import as_text, styled
from engine.analysis.audit.checks import MapPoint

SYMBOLS = ("circle", "diamond", "square", "x", "triangle-up", "cross", "star")


def image_map(points: Sequence[MapPoint], *, by_source: bool) -> Figure:
    """Draw images as points that carry their ids, with the rarest group on top."""
    kinds = defaultdict(list)
    for point in points:
        kinds[point.source if by_source else point.label].append(point)
    figure = Figure()
    for place, (name, own) in enumerate(sorted(kinds.items(), key=lambda kind: -len(kind[1]))):
        colour = place if by_source else own[0].colour
        figure.add_trace(
            Scatter(
                x=[point.x for point in own],
                y=[point.y for point in own],
                customdata=[[point.image_id] for point in own],
                mode="markers",
                marker={
                    "color": palette.class_colour(colour),
                    "symbol": SYMBOLS[colour % len(SYMBOLS)],
                    "size": 7,
                    "opacity": 0.8,
                },
                name=f"{as_text(name, 28)} ({len(own):,})",
                hoverinfo="name",
                hoverlabel_namelength=-1,
            )
        )
    styled(figure, 500).update_layout(dragmode="lasso", showlegend=True, plot_bgcolor=palette.PANEL)
    return figure.update_xaxes(visible=False, fixedrange=False).update_yaxes(
        visible=False, fixedrange=False
    )
