"""The confusion matrix."""

from collections.abc import Sequence

from plotly.graph_objects import Figure

from dashboard.charts.grid import Cell, cell_grid
from dashboard.charts.style import as_text
from engine.evaluation.metrics import Scores
from engine.wording import whole_percent

FAINTEST = 0.18  # so that one mistake among hundreds still shows


def confusion_matrix(
    scores: Scores, classes: Sequence[str], *, shares: bool, selected: tuple[int, int] | None
) -> Figure:
    """A row for each true class. Right answers lie on the diagonal."""

    def cell(label: int, answer: int) -> Cell:
        count, total = scores.confusion[label][answer], scores.classes[label].count
        hover = (
            f"{count:,} of {total:,} {as_text(classes[label])}<br>called {as_text(classes[answer])}"
        )
        if not count:
            return Cell("", hover, 0)
        strength = FAINTEST + (1 - FAINTEST) * count / total
        text = whole_percent(count / total) if shares else f"{count:,}"
        return Cell(text, hover, strength if label == answer else -strength)

    places = range(len(classes))
    figure = cell_grid([[cell(y, x) for x in places] for y in places], classes, classes, selected)
    return figure.update_xaxes(title_text="What the model answered").update_yaxes(
        title_text="What it really is"
    )
