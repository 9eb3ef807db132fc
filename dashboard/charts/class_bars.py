"""The few-shot paper's Figure 5: five figures for each class."""

from collections.abc import Sequence

from plotly.graph_objects import Bar, Figure

from dashboard import palette
from dashboard.charts.style import as_text, styled, with_choices
from engine.analysis.results.metrics import Evaluation


def class_bars(classes: Sequence[str], labels: Sequence[int], evaluation: Evaluation) -> Figure:
    """Draw the figures of the classes in `labels` as bars. A click gives the class's label."""
    own = [evaluation.scores.classes[label] for label in labels]
    reliabilities = [evaluation.reliability[label] for label in labels]
    series = {
        "Yes or no": [scores.accuracy for scores in own],
        "Recall": [scores.recall for scores in own],
        "AUROC": [scores.auroc for scores in own],
        "AUPRC": [scores.auprc for scores in own],
        "RS (low is good)": [None if r is None else 1 - r for r in reliabilities],
    }
    figure = Figure(
        [
            Bar(
                y=values,
                name=name,
                customdata=[[label] for label in labels],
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
        tickvals=list(range(len(labels))),
        ticktext=[as_text(classes[label], 24) for label in labels],
    )
    with_choices(figure, {label: classes[label] for label in labels})
    return figure.update_yaxes(range=[0, 1], gridcolor=palette.PANEL)
