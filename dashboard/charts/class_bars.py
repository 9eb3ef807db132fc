"""The few-shot paper's Figure 5: five figures for each class."""

from collections.abc import Sequence

from plotly.graph_objects import Bar, Figure

from dashboard import palette
from dashboard.charts.style import as_text, styled, with_choices
from engine.analysis.results.metrics import Evaluation


def class_bars(classes: Sequence[str], evaluation: Evaluation) -> Figure:
    """Draw each class's figures as bars. A click gives the class's index."""
    own = evaluation.scores.classes
    series = {
        "Yes or no": [scores.accuracy for scores in own],
        "Recall": [scores.recall for scores in own],
        "AUROC": [scores.auroc for scores in own],
        "AUPRC": [scores.auprc for scores in own],
        "RS (low is good)": [None if r is None else 1 - r for r in evaluation.reliability],
    }
    figure = Figure(
        [
            Bar(
                y=values,
                name=name,
                customdata=[[label] for label in range(len(classes))],
                marker={
                    "color": palette.CLASSES[place],
                    "pattern_shape": ("", "/", "", ".", "x")[place],
                },
                hovertemplate=f"{name}: %{{y:.2f}}<extra></extra>",
            )
            for place, (name, values) in enumerate(series.items())
        ]
    )
    styled(figure, 380).update_layout(legend={"orientation": "h", "y": 1.02, "yanchor": "bottom"})
    figure.update_xaxes(
        tickvals=list(range(len(classes))), ticktext=[as_text(name, 24) for name in classes]
    )
    with_choices(figure, dict(enumerate(classes)))
    return figure.update_yaxes(range=[0, 1], gridcolor=palette.PANEL)
