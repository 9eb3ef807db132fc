"""Whether new films are, as a group, like those that taught a model."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from db.words import Verdict
from db.workspace import Workspace
from engine.inference.recognition.recogniser import Detection
from engine.ml.heads.novelty import are_unlike
from engine.training.model_files import read_model
from engine.training.records import RunInfo
from engine.training.sources import CHECKS_GROUPS, DOES_NOT_CARRY_OVER

WITHHELD = "The films that came with it are unlike the teaching films as a group."


@dataclass(frozen=True)
class Group:
    caution: str | None = None
    withholds: bool = False  # its confidence

    def verdict(self, alone: Verdict) -> Verdict:
        """Turn a film's own verdict into the one that it has among these films."""
        return Verdict.CHECK if self.withholds and alone is Verdict.CONFIDENT else alone


def judge_group(workspace: Workspace, run: RunInfo, films: Sequence[Detection]) -> Group:
    """Judge one model's answers together. Photos of equipment never make a group."""
    departures = [film.departure for film in films if film.departure is not None]
    if not are_unlike(np.array(departures)):
        return Group()
    caution = DOES_NOT_CARRY_OVER.format(films=f"These {len(departures):,} films")
    return Group(caution, CHECKS_GROUPS in read_model(workspace, run.id).description)
