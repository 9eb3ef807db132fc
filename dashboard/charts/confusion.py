"""The confusion matrix."""

from collections.abc import Sequence

from plotly.graph_objects import Figure

from dashboard.charts.grid import Cell, cell_grid
from dashboard.charts.style import shortened
from engine.basics.wording import whole_percent
from engine.ml.evaluation.metrics import Scores

FAINTEST = 0.18  # so that one mistake among hundreds still shows
BESIDE_IMAGES = 400  # pixels: the height of two rows of them


def confusion_matrix(
    scores: Scores,
    classes: Sequence[str],
    *,
    selected: tuple[int, int] | None,
    shares: bool = False,
    small: bool = False,
) -> Figure:
    """Draw the confusion matrix, with a row for each true class.

    A `small` one numbers its classes, so that several fit side by side.
    """

    def cell(label: int, answer: int) -> Cell:
        count, total = scores.confusion[label][answer], scores.classes[label].count
        hover = f"{count:,} of {total:,} {classes[label]}\ncalled {classes[answer]}"
        if not count:
            return Cell("", hover, 0)
        strength = FAINTEST + (1 - FAINTEST) * count / total
        text = whole_percent(count / total) if shares else f"{count:,}"
        return Cell(text, hover, strength if label == answer else -strength)

    places = range(len(classes))
    cells = [[cell(y, x) for x in places] for y in places]
    if not small:
        side = BESIDE_IMAGES // len(classes) if len(classes) < 10 else None
        return _titled(cell_grid(cells, classes, classes, selected, side))
    numbers = [str(place + 1) for place in places]
    rows = [f"{shortened(name, 16)} {n}" for name, n in zip(classes, numbers, strict=True)]
    return cell_grid(cells, rows, numbers, selected, side=min(60, max(12, 400 // len(classes))))


def difference_matrix(
    changes: Sequence[Sequence[int]], classes: Sequence[str], selected: tuple[int, int] | None
) -> Figure:
    """More on the diagonal, or fewer off it, is for the better."""
    largest = max(abs(change) for row in changes for change in row)

    def cell(label: int, answer: int, change: int) -> Cell:
        hover = f"{change:+,} {classes[label]}\ncalled {classes[answer]}"
        if not change:
            return Cell("", hover, 0)
        strength = FAINTEST + (1 - FAINTEST) * abs(change) / largest
        return Cell(
            f"{change:+,}", hover, strength if (change > 0) == (label == answer) else -strength
        )

    cells = [[cell(y, x, change) for x, change in enumerate(row)] for y, row in enumerate(changes)]
    return _titled(cell_grid(cells, classes, classes, selected))


def _titled(figure: Figure) -> Figure:
    figure.update_xaxes(title_text="What the model answered")
    return figure.update_yaxes(title_text="What it really is")
