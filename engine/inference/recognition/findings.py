"""A run of several findings, applied to new films. The network looks at each film once."""

from collections.abc import Sequence
from dataclasses import dataclass

from db.words import Verdict
from db.workspace import Workspace
from engine.basics.progress import Progress
from engine.datasets.curation.findings import NO_FINDING
from engine.inference.recognition.recogniser import Detection, Recogniser, with_present_names
from engine.ml.arrays import Pixels
from engine.training.features import FeatureStore
from engine.training.records import RunInfo, each_finding


@dataclass(frozen=True)
class FindingAnswer:
    run_id: int
    finding: str
    detection: Detection  # between the finding, which is its first class, and its absence

    @property
    def is_called(self) -> bool:
        return self.detection.label == 0

    @property
    def score(self) -> float:
        return self.detection.scores[0]


class FindingsRecogniser:
    def __init__(self, store: FeatureStore, run: RunInfo, progress: Progress) -> None:
        workspace, self.run = store.workspace, run
        parts = [with_present_names(workspace, part) for part in each_finding(workspace, run)]
        self.heads = {part.id: Recogniser(store, part, progress, nearest=False) for part in parts}

    def recognise(self, pixels: Pixels) -> list[FindingAnswer]:
        """Answer for each finding: those that are called first, and then by their scores."""
        return self.recognise_each([pixels])[0]

    def recognise_each(self, films: Sequence[Pixels]) -> list[list[FindingAnswer]]:
        lead = self.heads[self.run.id]
        # A fine-tuned network belongs to one finding, and a frozen one to all.
        shared = lead.of_films.describe(films) if "features" in lead.saved.description else None
        answers: list[list[FindingAnswer]] = [[] for _ in films]
        for run_id, head in self.heads.items():
            features = head.of_films.describe(films) if shared is None else shared
            for of_film, seen in zip(answers, head.classify_films(films, features), strict=True):
                of_film.append(FindingAnswer(run_id, head.run.classes[0], seen))
        return [sorted(each, key=lambda a: (not a.is_called, -a.score)) for each in answers]


def cautions_of(workspace: Workspace, run: RunInfo) -> list[str]:
    """List what must be said wherever a model is used, for each of its findings, and once."""
    parts = each_finding(workspace, run) if run.is_lead else [run]
    return list(dict.fromkeys(caution for part in parts for caution in part.cautions))


def called(answers: Sequence[FindingAnswer], between: str) -> str:
    """Name the findings that a model calls present."""
    return between.join(each.finding for each in answers if each.is_called) or NO_FINDING


def weakest_verdict(answers: Sequence[FindingAnswer]) -> Verdict:
    """A film's answer is only as sure as that of its least sure finding."""
    return max((each.detection.verdict for each in answers), key=list(Verdict).index)
