"""The images behind a figure, each with what the model made of it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TypeVar

from dashboard import palette
from dashboard.server.picture_routes import picture_url
from dashboard.widgets import address, text
from dashboard.widgets.image_dialog import image_dialog
from dashboard.widgets.tiles import Chip, Tile, tile_grid
from dashboard.widgets.visit import Visit
from db.words import Verdict
from engine.analysis.results.metrics import Evaluation
from engine.analysis.results.predictions import PredictionRow
from engine.datasets.curation.file_names import file_names
from engine.datasets.curation.snapshots import Example
from engine.training.records import RunInfo

Item = TypeVar("Item")

PER_PAGE = 12
VERDICTS = {
    Verdict.CHECK.value: "To check",
    Verdict.UNKNOWN.value: "Unknown",
    Verdict.CONFIDENT.value: "Confident",
}


def prediction_tiles(
    visit: Visit,
    run: RunInfo,
    predictions: Sequence[PredictionRow],
    key: str,
    per_page: int = PER_PAGE,
    remark_on: Callable[[PredictionRow], str] | None = None,
) -> None:
    def chips(prediction: PredictionRow) -> Iterator[Chip]:
        yield _chip(run, prediction.label)
        if not prediction.right:
            yield _chip(run, prediction.predicted, "✕ called ")
        if remark_on and (remark := remark_on(prediction)):
            yield Chip(remark, palette.class_colour(None))

    shown = _page(predictions, key, per_page)
    _grid(visit, run, {each.example: list(chips(each)) for each in shown}, key)


def labelled_tiles(visit: Visit, run: RunInfo, examples: Sequence[Example], key: str) -> None:
    """Show objects that the run has a label for, but no answer."""
    shown = _page(examples, key, PER_PAGE)
    _grid(visit, run, {each: [_chip(run, run.place_of(each.class_id))] for each in shown}, key)


def tiles_by_verdict(visit: Visit, run: RunInfo, evaluation: Evaluation) -> None:
    verdict = Verdict(address.switch("verdict", "Verdict", VERDICTS, ["verdict_page"]))
    own = evaluation.predictions[evaluation.predictions.has_verdict(verdict)]
    prediction_tiles(visit, run, own.mistakes_first(), "verdict", 4)


def _page(items: Sequence[Item], key: str, per_page: int) -> Sequence[Item]:
    offset = address.pager(f"{key}_page", len(items), per_page)
    shown = items[offset : offset + per_page]
    if len(items) > per_page:
        text.small(f"{offset + 1:,} to {offset + len(shown):,} of {len(items):,}")
    return shown


def _grid(visit: Visit, run: RunInfo, shown: Mapping[Example, list[Chip]], key: str) -> None:
    if not shown:
        text.small("There are none.")
        return
    images = {item.object_id: item.image_id for item in shown}
    names = file_names(visit.workspace, set(images.values()))
    tiles = [_tile(item, names.get(item.image_id, ""), chips) for item, chips in shown.items()]
    if (opened := tile_grid(tiles, f"{key}-tiles")) is not None:
        image_dialog(visit, run.dataset, images[opened], opened)


def _chip(run: RunInfo, place: int, lead: str = "") -> Chip:
    return Chip(lead + run.classes[place], palette.class_colour(run.colours[place]))


def _tile(item: Example, name: str, chips: list[Chip]) -> Tile:
    short_name = name.rpartition("/")[2]
    url = picture_url(item.picture_digest, "thumbnail", item.box, item.mask_digest)
    return Tile(item.object_id, url if item.picture_digest else None, short_name, chips, short_name)
