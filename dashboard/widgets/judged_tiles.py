"""The images behind a figure, each with what the model made of it."""

from collections.abc import Sequence

from dashboard import palette
from dashboard.server.picture_routes import picture_url
from dashboard.widgets import address
from dashboard.widgets.image_dialog import image_dialog
from dashboard.widgets.tiles import Chip, Tile, tile_grid
from dashboard.widgets.visit import Visit
from engine.curation.gallery import file_names
from engine.results.predictions import Judgement
from engine.runs.records import RunInfo


def judged_tiles(
    visit: Visit, run: RunInfo, judgements: Sequence[Judgement], key: str, per_page: int = 8
) -> None:
    offset = address.pager(f"{key}_page", len(judgements), per_page)
    shown = {j.example.object_id: j for j in judgements[offset : offset + per_page]}
    names = file_names(visit.workspace, {j.example.image_id for j in shown.values()})
    tiles = [_tile(run, j, names.get(j.example.image_id, "")) for j in shown.values()]
    if (opened := tile_grid(tiles, f"{key}-tiles")) is not None:
        image_dialog(visit, run.dataset, shown[opened].example.image_id, opened)


def _tile(run: RunInfo, judgement: Judgement, name: str) -> Tile:
    item = judgement.example
    label, answer = run.classes[judgement.label], run.classes[judgement.predicted]
    chips = [Chip(label, palette.class_colour(run.colours[judgement.label]))]
    if not judgement.right:
        chips.append(
            Chip(f"✕ called {answer}", palette.class_colour(run.colours[judgement.predicted]))
        )
    short_name = name.rpartition("/")[2]
    url = picture_url(item.picture_digest, "thumbnail", item.box, item.mask_digest)
    return Tile(item.object_id, url if item.picture_digest else None, short_name, chips, short_name)
