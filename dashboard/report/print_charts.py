"""A run's charts for paper, as SVG or PNG: a journal's column wide, and clear in grey."""

import io
import threading
import warnings
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from textwrap import fill
from typing import TYPE_CHECKING, Any

import numpy as np

from dashboard import palette
from db.words import FINAL, ChartFormat
from db.workspace import Workspace
from engine.analysis.comparing.folds import pooled_curves
from engine.analysis.results.confusions import classes_to_draw
from engine.analysis.results.imbalance import calibration_of
from engine.analysis.results.metrics import Evaluation, RunMetrics
from engine.analysis.results.tables import written
from engine.analysis.study.flow import Flow
from engine.analysis.study.write_up import WriteUp
from engine.basics.wording import shortened
from engine.datasets.export.names import Namer
from engine.ml.evaluation.operating import Line

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.text import Text

COLUMN, PAGE = 3.5, 7.0  # inches
DOTS_AN_INCH = 600
STYLE = {
    "font.size": 8,
    "font.sans-serif": ["DejaVu Sans", "Helvetica", "Arial"],
    "svg.fonttype": "none",  # text stays text, in any script, and can be edited
    "svg.hashsalt": "wardlens",
    "text.parse_math": False,  # a class may have a dollar sign in its name
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
}
UNSIGNED = {  # so that the same chart is the same file, and names no address
    ChartFormat.SVG: dict.fromkeys(("Creator", "Date", "Format", "Type")),
    ChartFormat.PNG: {"Software": None},
}
GUESSING: dict[str, Any] = {"color": palette.MUTED, "linestyle": ":", "linewidth": 0.8}

_drawing = threading.Lock()  # Matplotlib's style is global


@dataclass(frozen=True)
class Chart:
    name: str  # of its file
    caption: str
    draw: Callable[["Axes"], None]
    size: tuple[float, float] = (COLUMN, COLUMN)

    def render(self, form: ChartFormat) -> bytes:
        with _drawing, warnings.catch_warnings():
            from matplotlib import style  # slow to import, and most visits draw none
            from matplotlib.figure import Figure

            warnings.filterwarnings("ignore", "Glyph .* missing")
            with style.context(["default", STYLE]):
                figure, file = Figure(self.size, layout="constrained"), io.BytesIO()
                self.draw(figure.add_subplot())
                figure.savefig(file, format=form.value, dpi=DOTS_AN_INCH, metadata=UNSIGNED[form])
        return file.getvalue()


def chart_files(
    workspace: Workspace, metrics: RunMetrics, form: ChartFormat
) -> Iterator[tuple[str, bytes]]:
    """Yield the name and the content of a file for each of the report's charts."""
    write_up, namer = WriteUp(workspace, metrics), Namer()
    charts = [chart for each in metrics.evaluations for chart in split_charts(metrics, each)]
    for chart in [*charts, *([flow_chart(write_up.flow)] if write_up.applies else [])]:
        yield f"{namer.name(chart.name)}.{form}", chart.render(form)


def charts_zip(workspace: Workspace, metrics: RunMetrics, form: ChartFormat) -> bytes:
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, content in chart_files(workspace, metrics, form):
            archive.writestr(name, content)
    return file.getvalue()


def split_charts(metrics: RunMetrics, evaluation: Evaluation) -> Iterator[Chart]:
    classes, split = metrics.run.classes, evaluation.split.value
    side = COLUMN if len(classes) <= 4 else PAGE
    shown = classes_to_draw(evaluation.scores.confusion)
    some = f", for the {len(shown)} classes that are most confused" * (len(shown) < len(classes))
    matrix = partial(_matrix, evaluation, classes, shown)
    yield Chart(f"{split}-confusion", f"Right and wrong answers{some}", matrix, (side, side))
    for label in evaluation.focus:
        roc, precision, share = pooled_curves(metrics, evaluation, label)
        if not roc:
            continue
        drawings = {
            "roc": ("ROC", partial(_roc, evaluation, label, roc[FINAL])),
            "precision": (
                "Precision and recall",
                partial(_precision, evaluation, label, precision[FINAL], share),
            ),
            "calibration": ("Calibration", partial(_calibration, metrics, evaluation, label)),
        }
        for kind, (title, draw) in drawings.items():
            name = classes[label]
            yield Chart(f"{split}-{kind}-{name}", f"{title}: {name} against the rest", draw)


def flow_chart(flow: Flow) -> Chart:
    height = 2.0 + 0.15 * (len(flow.left_out) + len(flow.tested))
    return Chart("flow", "From import to testing", partial(_flow, flow), (PAGE, height))


def _matrix(evaluation: Evaluation, classes: list[str], shown: list[int], axes: "Axes") -> None:
    every = np.array(evaluation.scores.confusion)
    counts, totals = every[np.ix_(shown, shown)], every[shown].sum(axis=1, keepdims=True)
    shares, names = counts / totals.clip(1), [shortened(classes[n], 24) for n in shown]
    axes.pcolormesh(shares, cmap="Blues", vmin=0, vmax=1, edgecolors=palette.LINE, linewidth=0.3)
    for (row, column), count in np.ndenumerate(counts):
        if count or len(shown) <= 4:
            colour = "white" if shares[row, column] > 0.55 else "black"
            axes.text(column + 0.5, row + 0.5, f"{count:,}", ha="center", va="center", c=colour)
    middles, is_long = np.arange(len(shown)) + 0.5, sum(map(len, names)) > 30
    slant: dict[str, Any] = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"}
    axes.set_xticks(middles, names, **(slant if is_long else {}))
    axes.set_yticks(middles, names)
    axes.set(xlabel="Answer", ylabel="Label", aspect=1, ylim=(len(shown), 0))
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)


def _roc(evaluation: Evaluation, label: int, line: Line, axes: "Axes") -> None:
    figures = evaluation.focus[label].estimates
    axes.plot([0, 1], [0, 1], **GUESSING)
    axes.plot(line.x, line.y, c=palette.RIGHT, label=f"AUROC {written('auroc', figures['auroc'])}")
    point = 1 - (figures["specificity"].value or 0), figures["sensitivity"].value or 0
    axes.plot(*point, "o", c="black", markersize=4, label="At its threshold")
    _square(axes, evaluation, label, "1 \N{MINUS SIGN} specificity", "Sensitivity")
    axes.legend(loc="best")


def _precision(evaluation: Evaluation, label: int, line: Line, share: float, axes: "Axes") -> None:
    area = written("auprc", evaluation.focus[label].estimates["auprc"])
    axes.plot([0, 1], [share, share], **GUESSING, label="Guessing")
    steps = [0, *line.x], [line.y[0], *line.y]
    axes.step(*steps, where="pre", c=palette.RIGHT, label=f"AUPRC {area}")
    _square(axes, evaluation, label, "Sensitivity", "Precision")
    axes.legend(loc="best")


def _calibration(metrics: RunMetrics, evaluation: Evaluation, label: int, axes: "Axes") -> None:
    bins = calibration_of(metrics, evaluation, label)
    points = [(each.mean_score, each.share_positive) for each in bins]
    axes.plot([0, 1], [0, 1], **GUESSING)
    axes.plot(*zip(*points, strict=True), "o-", c=palette.RIGHT, markersize=4)
    for each, point in zip(bins, points, strict=True):
        count = f"{each.count:,}"
        axes.annotate(count, point, (0, 4), textcoords="offset points", ha="center", size=6)
    _square(axes, evaluation, label, "Score, with the number of films", "Share that is positive")


def _square(axes: "Axes", evaluation: Evaluation, label: int, across: str, up: str) -> None:
    positives, total = evaluation.scores.classes[label].count, evaluation.scores.count
    axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.06), xlabel=across, ylabel=up, aspect=1)
    axes.set_title(f"{positives:,} positive of {total:,} films", loc="right", size=7)


def _flow(flow: Flow, axes: "Axes") -> None:
    def box(text: str, x: float, y: float, **place: Any) -> "Text":
        frame = {"boxstyle": "square,pad=0.6", "facecolor": "white", "linewidth": 0.8}
        return axes.text(x, y, text, bbox=frame, linespacing=1.4, **place)

    def arrow(tail: tuple[float, float], box: "Text", side: tuple[float, float]) -> None:
        shape = {"arrowstyle": "-|>", "color": "black", "linewidth": 0.8, "shrinkB": 5}
        axes.annotate("", side, tail, box, "data", arrowprops=shape | {"shrinkA": 0}, zorder=0)

    uses = {"Taught": flow.taught} if flow.taught else {}
    uses |= {f"Tested: {title.lower()}": count for title, count in flow.tested.items()}
    lines = [f"Included: {flow.included:,}", *(f"{use}: {n:,}" for use, n in uses.items())]
    box(f"Imported: {flow.imported:,}", 0.26, 0.95, ha="center", va="top")
    arrow((0.26, 0.93), box("\n".join(lines), 0.26, 0.05, ha="center", va="bottom"), (0.5, 1))
    if flow.left_out:
        reasons = [fill(f"{why}: {count:,}", 50) for why, count in flow.left_out.items()]
        text = "\n".join([f"Left out: {flow.imported - flow.included:,}", *reasons])
        arrow((0.26, 0.6), box(text, 0.56, 0.6, ha="left", va="center"), (0, 0.5))
    axes.set(xlim=(0, 1), ylim=(0, 1))
    axes.set_axis_off()
