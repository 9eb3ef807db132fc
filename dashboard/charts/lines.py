"""ROC, precision-recall and calibration plots."""

from collections.abc import Mapping, Sequence

from plotly.graph_objects import Figure, Scatter

from dashboard import palette
from dashboard.charts.style import clickable_line, styled, with_choices
from engine.ml.evaluation.operating import CalibrationBin, Line

HEIGHT = 330
GUESSING = {
    "mode": "lines",
    "line": {"color": palette.LINE, "dash": "dot"},
    "hoverinfo": "skip",
    "showlegend": False,
}


def roc_chart(lines: Mapping[int, Line], noun: str = "") -> Figure:
    """Draw one ROC curve, or one for each fold, which `noun` then names."""
    return _overlaid(lines, noun, (0, 1), "False alarms", "Sensitivity", "linear")


def precision_chart(lines: Mapping[int, Line], prevalence: float, noun: str = "") -> Figure:
    return _overlaid(lines, noun, (prevalence, prevalence), "Sensitivity", "Precision", "vh")


def calibration_chart(bins: Sequence[CalibrationBin]) -> Figure:
    """Draw the calibration curve. A click gives a bin's index."""
    points = Scatter(
        x=[each.mean_score for each in bins],
        y=[each.share_positive for each in bins],
        mode="lines+markers+text",
        text=[f"{each.count:,}" for each in bins],
        textposition="top center",
        textfont={"size": 11, "color": palette.MUTED},
        line_color=palette.RIGHT,
        marker_size=9,
        cliponaxis=False,
        customdata=[[each.place] for each in bins],
        hovertemplate=(
            "%{text} films score about %{x:.2f},<br>and %{y:.0%} are positive<extra></extra>"
        ),
        showlegend=False,
    )
    figure = _square(
        Figure([Scatter(x=[0, 1], y=[0, 1], **GUESSING), points]),
        "The model's score",
        "Truly positive",
    )
    choices = {b.place: f"{b.count:,} films that score about {b.mean_score:.2f}" for b in bins}
    return with_choices(figure.update_xaxes(tickformat=".1f"), choices)


def _overlaid(
    lines: Mapping[int, Line],
    noun: str,
    guessing: tuple[float, float],
    across: str,
    up: str,
    shape: str,
) -> Figure:
    figure = Figure(Scatter(x=[0, 1], y=guessing, **GUESSING))
    hover = f"{across} %{{x:.1%}}<br>{up} %{{y:.1%}}"
    for fold, line in lines.items():
        trace = clickable_line(line.x, line.y, fold, f"{noun} {fold}", hover)
        figure.add_trace(
            trace.update(
                line_shape=shape, showlegend=bool(noun), hoverlabel_namelength=-1 if noun else 0
            )
        )
    return with_choices(_square(figure, across, up), {fold: f"{noun} {fold}" for fold in lines})


def _square(figure: Figure, across: str, up: str) -> Figure:
    styled(figure, HEIGHT).update_layout(
        legend={"orientation": "h", "y": 1.02, "yanchor": "bottom"}, margin_t=20
    )
    axis = {"range": [-0.02, 1.02], "tickformat": ".0%", "gridcolor": palette.PANEL}
    return figure.update_xaxes(axis, title_text=across).update_yaxes(axis, title_text=up)
