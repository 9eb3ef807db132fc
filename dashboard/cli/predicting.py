"""`wardlens predict`."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from dashboard.cli.terminal import AsJson, err, open_workspace, print_json, say, showing_progress
from db.errors import UserError
from db.words import Kind

if TYPE_CHECKING:
    from engine.inference.recognition.checklists import Checklist
    from engine.inference.recognition.recogniser import Detection
    from engine.training.records import RunInfo

app = typer.Typer()


@app.command()
def predict(
    context: typer.Context,
    model: Annotated[
        str, Argument(metavar="RUN", help="A run, or a dataset for its model in use.")
    ],
    paths: Annotated[list[Path], Argument(help="Images, or folders of them.")],
    checklist: Annotated[
        str | None, Option(metavar="NAME", help="Hold each photo against this list.")
    ] = None,
    heat_maps: Annotated[
        Path | None, Option(metavar="DIR", help="For films: write where the model looked.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Classify new images."""
    from engine.analysis.results.summary import NO_DIAGNOSIS
    from engine.datasets.intake.sources.files import gather, is_junk
    from engine.inference.recognition.checklists import find_checklist
    from engine.inference.recognition.recogniser import Recogniser, decode, with_present_names
    from engine.ml.segmenters.registry import DEFAULT_SEGMENTER, load_segmenter
    from engine.training.features import FeatureStore
    from engine.training.records import find_model

    workspace = open_workspace(context)
    run = with_present_names(workspace, find_model(workspace, model))
    wanted = find_checklist(workspace, run.dataset, checklist) if checklist else None
    if heat_maps and run.dataset.kind is not Kind.RADIOGRAPH:
        raise UserError("Only a model of radiographs has heat maps.")
    files = [file for file in gather(paths) if not is_junk(file.name)]
    answers: list[dict[str, Any]] = []
    with showing_progress() as progress:
        segmenter = partial(load_segmenter, DEFAULT_SEGMENTER, workspace.models_folder, progress)
        recogniser = Recogniser(FeatureStore(workspace), run, segmenter, progress)
        for done, file in enumerate(files):
            progress("Recognising", done / len(files))
            try:
                pixels = decode(file.read())
            except UserError as error:
                answers.append({"file": file.name, "objects": [], "error": str(error)})
                continue
            detections = recogniser.recognise(pixels)
            answers.append({"file": file.name} | _answer(run, detections, wanted))
            if heat_maps:
                heat_maps.mkdir(parents=True, exist_ok=True)
                picture = heat_maps / f"{done + 1}-{Path(file.name).stem}.jpg"
                picture.write_bytes(recogniser.heat_picture(pixels, detections[0].label))
                answers[-1]["heat_map"] = str(picture)
    if all("error" in answer for answer in answers):
        why = f" {answers[0]['file']}: {answers[0]['error']}" if answers else ""
        raise UserError(f"No image could be read.{why}")
    for caution in [*run.cautions, NO_DIAGNOSIS]:
        say(caution, err)
    if as_json:
        print_json(answers)
    else:
        for answer in answers:
            _print_answer(answer)


def _answer(
    run: "RunInfo", detections: "list[Detection]", wanted: "Checklist | None"
) -> dict[str, Any]:
    from engine.inference.recognition.recogniser import tick_off

    objects = [
        {
            "box": list(seen.box),
            "label": run.classes[seen.label],
            "verdict": seen.verdict,
            "reliability": seen.reliability,
            "reason": seen.reason,
            "findings": run.findings,
            "nearest": [
                {"object": e.object_id, "label": run.classes[run.class_ids.index(e.class_id)]}
                for e in seen.nearest
            ],
            "scores": _scores(run.classes, seen.scores),
        }
        for seen in detections
    ]
    if wanted is None:
        return {"objects": objects}
    ticked = tick_off(run, wanted, detections)
    lines = [
        {
            "item": line.item.name,
            "quantity": line.item.quantity,
            "critical": line.item.critical,
            "confident": line.confident,
            "state": line.presence,
        }
        for line in ticked.lines
    ]
    return {
        "objects": objects,
        "checklist": {
            "complete": ticked.complete,
            "summary": ticked.sentence,
            "items": lines,
            "extra": ticked.extra,
        },
    }


def _scores(names: list[str], scores: list[float]) -> dict[str, float]:
    """Add up the scores of classes that have been merged, and so share a name."""
    totals = dict.fromkeys(names, 0.0)
    for name, score in zip(names, scores, strict=True):
        totals[name] += score
    return totals


def _print_answer(answer: dict[str, Any]) -> None:
    say(answer["file"], style="bold")
    if not answer["objects"]:
        say(f"  {answer.get('error', 'Nothing was found.')}")
    for seen in answer["objects"]:
        say(f"  {seen['label']} at {seen['box']}: {seen['verdict']}. {seen['reason'] or ''}")
    if ticked := answer.get("checklist"):
        say(f"  {ticked['summary']}")
        for line in ticked["items"]:
            say(f"    {line['state']}: {line['item']}, {line['confident']} of {line['quantity']}")
        for name, count in ticked["extra"].items():
            say(f"    extra: {name}, {count}")
