"""The images behind a figure, each with what the model made of it."""

from collections.abc import Mapping, Sequence

from dashboard import palette
from dashboard.server.picture_routes import picture_url
from dashboard.widgets import address, text
from dashboard.widgets.image_dialog import image_dialog
from dashboard.widgets.tiles import Chip, Tile, tile_grid
from dashboard.widgets.visit import Visit
from db.words import Verdict
from engine.analysis.results.metrics import Evaluation
from engine.analysis.results.predictions import PredictionRow, with_verdict
from engine.datasets.curation.file_names import file_names
from engine.training.records import RunInfo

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
    remarks: Mapping[int, str] | None = None,
) -> None:
    if not predictions:
        text.small("There are none.")
        return
    offset = address.pager(f"{key}_page", len(predictions), per_page)
    shown = {j.example.object_id: j for j in predictions[offset : offset + per_page]}
    if len(predictions) > per_page:
        text.small(f"{offset + 1:,} to {offset + len(shown):,} of {len(predictions):,}")
    names = file_names(visit.workspace, {j.example.image_id for j in shown.values()})
    tiles = [
        _tile(run, j, names.get(j.example.image_id, ""), (remarks or {}).get(key))
        for key, j in shown.items()
    ]
    if (opened := tile_grid(tiles, f"{key}-tiles")) is not None:
        image_dialog(visit, run.dataset, shown[opened].example.image_id, opened)


def tiles_by_verdict(visit: Visit, run: RunInfo, evaluation: Evaluation) -> None:
    verdict = Verdict(address.switch("verdict", "Verdict", VERDICTS, ["verdict_page"]))
    prediction_tiles(
        visit, run, with_verdict(evaluation.predictions, evaluation.split, verdict), "verdict", 4
    )


def _tile(run: RunInfo, prediction: PredictionRow, name: str, remark: str | None) -> Tile:
    item = prediction.example
    label, answer = run.classes[prediction.label], run.classes[prediction.predicted]
    chips = [Chip(label, palette.class_colour(run.colours[prediction.label]))]
    if not prediction.right:
        chips.append(
            Chip(f"✕ called {answer}", palette.class_colour(run.colours[prediction.predicted]))
        )
    if remark:
        chips.append(Chip(remark, palette.class_colour(None)))
    short_name = name.rpartition("/")[2]
    url = picture_url(item.picture_digest, "thumbnail", item.box, item.mask_digest)
    return Tile(item.object_id, url if item.picture_digest else None, short_name, chips, short_name)
