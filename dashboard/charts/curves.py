"""Learning curves."""

from collections.abc import Sequence

from plotly.graph_objects import Figure, Scatter

from dashboard import palette
from dashboard.charts.style import clickable_line, styled, with_choices
from engine.training.contract import LearningCurve


def loss_curves(curves: Sequence[LearningCurve]) -> Figure:
    """Two lines for each fold."""
    figure = Figure()
    for place, curve in enumerate(curves):
        lines = (
            ("Teaching images", curve.training_loss, {"color": palette.MUTED, "dash": "dot"}),
            ("Held-out images", curve.held_out_loss, {"color": palette.RIGHT}),
        )
        for name, losses, line in lines:
            figure.add_trace(
                Scatter(
                    x=curve.steps,
                    y=losses,
                    mode="lines",
                    line=line | {"width": 1.5},
                    name=name,
                    legendgroup=name,
                    showlegend=place == 0,
                    hovertemplate=f"Fold {curve.fold}, at %{{x}}: %{{y:.3f}}<extra></extra>",
                )
            )
    styled(figure, 260).update_layout(
        legend={"orientation": "h", "x": 1, "xanchor": "right", "y": 1.12}
    )
    figure.update_xaxes(title_text=curves[0].unit, showgrid=False)
    return figure.update_yaxes(title_text="Loss", rangemode="tozero", gridcolor=palette.PANEL)


def fold_curves(curves: Sequence[LearningCurve], noun: str) -> Figure:
    """Draw the loss on held-out images, with a line for each fold."""
    lines = [
        clickable_line(c.steps, c.held_out_loss, c.fold, f"{noun} {c.fold}", "At %{x}: %{y:.3f}")
        for c in curves
    ]
    figure = styled(Figure(lines), 330).update_layout(
        legend={"orientation": "h", "y": 1.02, "yanchor": "bottom"}
    )
    with_choices(figure, {curve.fold: f"{noun} {curve.fold}" for curve in curves})
    figure.update_xaxes(title_text=curves[0].unit, showgrid=False)
    return figure.update_yaxes(
        title_text="Loss on unseen images", rangemode="tozero", gridcolor=palette.PANEL
    )
