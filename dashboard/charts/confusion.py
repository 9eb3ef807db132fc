"""The confusion matrix."""

from collections.abc import Sequence

from plotly.graph_objects import Figure

from dashboard.charts.grid import Cell, cell_grid
from engine.analysis.results.confusions import classes_to_draw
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
) -> Figure:
    """Draw the confusion matrix, with a row for each true class. Of many, the most confused."""

    def cell(label: int, answer: int) -> Cell:
        count, total = scores.confusion[label][answer], scores.classes[label].count
        hover = f"{count:,} of {total:,} {classes[label]}\ncalled {classes[answer]}"
        if not count:
            return Cell("", hover, 0)
        strength = FAINTEST + (1 - FAINTEST) * count / total
        text = whole_percent(count / total) if shares else f"{count:,}"
        return Cell(text, hover, strength if label == answer else -strength)

    places = classes_to_draw(scores.confusion, selected)
    side = BESIDE_IMAGES // len(classes) if len(classes) < 10 else None
    return _grid([[cell(y, x) for x in places] for y in places], places, classes, selected, side)


def difference_matrix(
    changes: Sequence[Sequence[int]], classes: Sequence[str], selected: tuple[int, int] | None
) -> Figure:
    """Draw the change in each cell. More on the diagonal, or fewer off it, is for the better."""
    places = classes_to_draw(changes, selected)
    largest = max(abs(changes[y][x]) for y in places for x in places)

    def cell(label: int, answer: int, change: int) -> Cell:
        hover = f"{change:+,} {classes[label]}\ncalled {classes[answer]}"
        if not change:
            return Cell("", hover, 0)
        strength = FAINTEST + (1 - FAINTEST) * abs(change) / largest
        return Cell(
            f"{change:+,}", hover, strength if (change > 0) == (label == answer) else -strength
        )

    cells = [[cell(y, x, changes[y][x]) for x in places] for y in places]
    return _grid(cells, places, classes, selected)


def _grid(
    cells: Sequence[Sequence[Cell]],
    places: Sequence[int],
    classes: Sequence[str],
    selected: tuple[int, int] | None,
    side: int | None = None,
) -> Figure:
    names = [classes[place] for place in places]
    figure = cell_grid(cells, names, names, selected, side, row_ids=places, column_ids=places)
    part = f": the {len(places)} most confused of {len(classes)} classes"
    answered = f"What the model answered{part if len(places) < len(classes) else ''}"
    return figure.update_xaxes(title_text=answered).update_yaxes(title_text="What it really is")
