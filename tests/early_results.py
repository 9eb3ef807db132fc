"""A run of films at the moment when it shows its results, and has no rivals yet."""

import pytest

from engine.training.job import COMPARING, TrainingJob
from engine.training.launch import start_run
from engine.training.recipes import RunRequest
from engine.training.records import get_run
from tests.support import Interrupted


def stopped_before_the_rivals(workspace, dataset, request):
    def stop(stage, done):
        if stage == COMPARING:
            raise Interrupted

    run = start_run(workspace, dataset, RunRequest(**request), workspace.owner_id)
    with pytest.raises(Interrupted):
        TrainingJob(workspace, run, stop).advance(None)
    return get_run(workspace, run.id)
