"""A model's answers on new images."""

import io
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from PIL import Image

from db.errors import UserError
from db.words import Verdict
from engine.analysis.results.sections import Section
from engine.api.arguments import PathLike, as_path
from engine.api.outcome import Outcome
from engine.basics.progress import Progress
from engine.basics.wording import decimal
from engine.datasets.intake.sources.files import InputFile, gather, is_junk
from engine.inference.recognition.checklists import Checklist
from engine.inference.recognition.findings import (
    FindingAnswer,
    FindingsRecogniser,
    called,
    weakest_verdict,
)
from engine.inference.recognition.groups import WITHHELD, Group, judge_group
from engine.inference.recognition.new_images import answer_each
from engine.inference.recognition.recogniser import Detection, Recogniser, tick_off
from engine.ml.arrays import Pixels
from engine.training.features import FeatureStore
from engine.training.records import RunInfo

NewImage: TypeAlias = PathLike | Pixels


@dataclass(frozen=True)
class Recognised:
    """An item on a photo, or a whole film."""

    box: list[int]  # x, y, width, height
    label: str  # for an unknown object, only the nearest class
    verdict: str
    reliability: float
    reason: str | None  # why it is not confident
    findings: list[str]
    nearest: list[dict[str, Any]]  # teaching objects, each with its number and its label
    scores: dict[str, float]


@dataclass(frozen=True, repr=False)
class Answer(Outcome):
    """What a model made of one image."""

    file: str
    objects: list[Recognised]
    checklist: dict[str, Any] | None = None
    inspection: int | None = None  # the one that was stored
    heat_map: str | None = None  # the file that was written
    each_finding: list[dict[str, Any]] | None = None  # of a model of several
    caution: str | None = None  # if the films that were given together are unlike the taught ones
    error: str | None = None  # why the image could not be read

    def to_dict(self) -> dict[str, Any]:
        return {key: value for key, value in asdict(self).items() if value is not None}

    def sections(self) -> list[Section]:
        lines = [f"{o.label} at {o.box}: {o.verdict}. {o.reason or ''}" for o in self.objects]
        if self.each_finding:
            lines = [f"{o.label}: {o.verdict}. {o.reason or ''}" for o in self.objects] + [
                f"  {each['finding']}: {'present' if each['present'] else 'absent'}, score "
                f"{decimal(each['score'])}, {each['verdict']}"
                for each in self.each_finding
            ]
        lines = lines or [self.error or "Nothing was found."]
        if ticked := self.checklist:
            lines.append(ticked["summary"])
            lines += [
                f"  {line['state']}: {line['item']}, {line['confident']} of {line['quantity']}"
                for line in ticked["items"]
            ]
            lines += [f"  extra: {name}, {count}" for name, count in ticked["extra"].items()]
        if self.inspection:
            lines.append(f"Stored as inspection {self.inspection}, for a person to finish.")
        return [Section(self.file, [f"  {line}".rstrip() for line in lines])]


def answer_all(
    features: FeatureStore,
    run: RunInfo,
    images: Iterable[NewImage],
    checklist: Checklist | None,
    keep: Callable[[bytes, list[Detection]], int] | None,
    heat_maps: Path | None,
    progress: Progress,
) -> list[Answer]:
    """Answer for each image, and `keep` it. The run must have its present names."""
    files, answers = list(_files(images)), []
    model = (FindingsRecogniser if run.is_lead else Recogniser)(features, run, progress)
    recognise: Callable[[Sequence[Pixels]], Iterable[Any]] = model.recognise_each
    outcomes = answer_each(recognise, [file.read for file in files])
    seen: list[Detection] = []
    for done, file in enumerate(files):
        progress("Recognising", done / len(files))
        if isinstance(outcome := next(outcomes), UserError):
            answers.append(Answer(file.name, [], error=str(outcome)))
            continue
        image, found = outcome
        if isinstance(model, FindingsRecogniser):
            seen += [each.detection for each in found if each.run_id == run.id]
            recogniser, label = model.heads[found[0].run_id], 0  # the heat is the first finding's
            answer = _of_findings(file.name, model, found)
        else:
            seen += [each for each in found if each.departure is not None]
            recogniser, label = model, found[0].label if found else 0
            objects = [_recognised(run, each) for each in found]
            ticked = _ticked(run, checklist, found) if checklist else None
            answer = Answer(file.name, objects, ticked, keep(image.data, found) if keep else None)
        if heat_maps:
            heat_maps.mkdir(mode=0o700, parents=True, exist_ok=True)
            picture = heat_maps / f"{done + 1}-{Path(file.name).stem}.jpg"
            picture.write_bytes(recogniser.heat_picture(image.pixels, label))
            answer = replace(answer, heat_map=str(picture))
        answers.append(answer)
    if all(answer.error for answer in answers):
        why = f" {answers[0].file}: {answers[0].error}" if answers else ""
        raise UserError(f"No image could be read.{why}")
    group = judge_group(features.workspace, run, seen)
    return [_in_group(answer, group) for answer in answers] if group.caution else answers


def _in_group(answer: Answer, group: Group) -> Answer:
    def changes(verdict: str) -> dict[str, Any]:
        among = group.verdict(Verdict(verdict))
        return {} if among == verdict else {"verdict": among.value, "reason": WITHHELD}

    each = answer.each_finding
    return replace(
        answer,
        objects=[replace(film, **changes(film.verdict)) for film in answer.objects],
        each_finding=each and [finding | changes(finding["verdict"]) for finding in each],
        caution=group.caution,
    )


def _files(images: Iterable[Any]) -> Iterator[InputFile]:
    """An array becomes a file, so that there is one path from an image to its answer."""
    for are_arrays, some in groupby(enumerate(images, 1), lambda n: isinstance(n[1], np.ndarray)):
        if are_arrays:
            yield from (InputFile(f"array-{n}", partial(_as_png, array)) for n, array in some)
        else:
            files = gather([as_path(path) for _, path in some])
            yield from (file for file in files if not is_junk(file.name))


def _as_png(pixels: Pixels) -> bytes:
    shaped = pixels.ndim == 2 or pixels.shape[2:] == (3,)
    if pixels.dtype != np.uint8 or not shaped or not pixels.size:
        raise UserError("An array must hold uint8, as (height, width) or (height, width, 3).")
    Image.fromarray(pixels).save(file := io.BytesIO(), "PNG", compress_level=0)
    return file.getvalue()


def _recognised(run: RunInfo, seen: Detection) -> Recognised:
    scores = dict.fromkeys(run.classes, 0.0)
    for name, score in zip(run.classes, seen.scores, strict=True):
        scores[name] += score  # classes that have been merged share a name
    return Recognised(
        box=list(seen.box),
        label=run.classes[seen.label],
        verdict=seen.verdict.value,
        reliability=seen.reliability,
        reason=seen.reason,
        findings=run.findings,
        nearest=[
            {"object": each.object_id, "label": run.classes[run.class_ids.index(each.class_id)]}
            for each in seen.nearest
        ],
        scores=scores,
    )


def _of_findings(file: str, model: FindingsRecogniser, found: list[FindingAnswer]) -> Answer:
    """Answer for the film as one object, whose label lists its findings, and then for each."""
    verdict = weakest_verdict(found)
    film = Recognised(
        box=list(found[0].detection.box),
        label=called(found, "|"),
        verdict=verdict.value,
        reliability=min(each.detection.reliability for each in found),
        reason=next(each.detection.reason for each in found if each.detection.verdict is verdict),
        findings=[said for head in model.heads.values() for said in head.run.findings],
        nearest=[],
        scores={each.finding: each.score for each in found},
    )
    each_finding = [
        {
            "finding": each.finding,
            "present": each.is_called,
            "score": each.score,
            "verdict": each.detection.verdict.value,
            "reason": each.detection.reason,
        }
        for each in found
    ]
    return Answer(file, [film], each_finding=each_finding)


def _ticked(run: RunInfo, checklist: Checklist, detections: list[Detection]) -> dict[str, Any]:
    ticked = tick_off(run, checklist, detections)
    return {
        "complete": ticked.complete,
        "summary": ticked.sentence,
        "items": [
            {
                "item": line.item.name,
                "quantity": line.item.quantity,
                "critical": line.item.critical,
                "confident": line.confident,
                "state": line.presence.value,
            }
            for line in ticked.lines
        ],
        "extra": ticked.extra,
    }
