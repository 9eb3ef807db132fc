"""A model tried beside the one in use."""

from dataclasses import asdict, dataclass
from functools import cache
from typing import Any

from db.errors import UserError
from engine.analysis.results.sections import Section
from engine.api.outcome import Outcome
from engine.basics.progress import Progress
from engine.inference.learning.trial import Trial, try_model, unseen_inspections
from engine.inference.learning.trial_tables import trial_section
from engine.inference.recognition.recogniser import Detection, Recogniser
from engine.training.features import FeatureStore
from engine.training.records import RunInfo, get_run, model_in_use, require_model


@dataclass(frozen=True, repr=False)
class Tried(Outcome):
    trial: Trial

    def sections(self) -> list[Section]:
        return [trial_section(self.trial)]

    def to_dict(self) -> dict[str, Any]:
        trial = self.trial
        in_use, tried = (
            {"run": run.id} | asdict(own) for run, own in zip(trial.runs, trial.scores, strict=True)
        )
        counts = {"inspections": trial.inspections, "photos": trial.photos, "items": trial.items}
        return counts | {"in_use": in_use, "tried": tried}


def try_beside_present(features: FeatureStore, run: RunInfo, progress: Progress) -> Tried:
    workspace = features.workspace
    require_model(run)
    if not run.dataset.traits.has_tables:
        raise UserError("Only a model of equipment can be tried on inspections.")

    @cache
    def recogniser(run_id: int) -> Recogniser:
        return Recogniser(features, get_run(workspace, run_id), progress)

    def recognise(run_id: int, digest: str) -> list[Detection]:
        return recogniser(run_id).recognise_stored(digest)

    present = model_in_use(workspace, run.dataset) or run
    unseen = unseen_inspections(workspace, [present, run])
    return Tried(try_model(workspace, present, run, unseen, recognise, progress))
