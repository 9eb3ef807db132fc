import numpy as np
import pytest

from engine.analysis.results.predictions import load_methods
from engine.ml.fewshot.autoencoder import Architecture, train_autoencoder
from engine.ml.networks.hardware import weights_of
from engine.platform.jobs import queue
from engine.training.job import TrainingJob
from engine.training.launch import start_run
from engine.training.recipes import RunRequest
from engine.training.records import get_run, learning_curves
from tests.support import (
    Interrupted,
    bring_in,
    interrupt_beyond,
    memory_checkpoints,
    run_here,
    train_here,
    write_shapes,
)


@pytest.mark.slow
def test_a_run_goes_on_from_its_last_epoch_to_the_same_predictions(
    workspace, tmp_path, shrinker, backbones
):
    dataset, _ = bring_in(workspace, write_shapes(tmp_path, 4))
    settings = {"epochs": 3, "episodes": 1, "shots": 1, "folds": 2, "raw_photos": False}
    unbroken = train_here(workspace, dataset, recipe="paper", settings=settings)
    run = start_run(workspace, dataset, RunRequest("paper", settings=settings), workspace.owner_id)

    def stop_within_fold_2(stage, done):
        if stage == "Training fold 2" and done > 0.4:
            raise Interrupted

    job = TrainingJob(workspace, run, stop_within_fold_2)
    with pytest.raises(Interrupted):
        for model in job.advance(None):
            job.advance(model)
    kept = {
        path.name: path.stat().st_size > 0
        for path in queue.scratch_folder(workspace, run.job.key).iterdir()
    }
    assert kept.items() >= {"last-epoch-1": False, "fitted-1": True, "last-epoch-2": True}.items()
    run_here(workspace, run.job.id)
    assert load_methods(workspace, get_run(workspace, run.id)) == load_methods(workspace, unbroken)
    assert learning_curves(workspace, run.id) == learning_curves(workspace, unbroken.id)


def test_the_shape_autoencoder_goes_on_too():
    masks, checkpoints, begun = (
        np.random.default_rng(0).random((4, 128, 128)) > 0.5,
        memory_checkpoints(),
        [],
    )
    with pytest.raises(Interrupted):
        train_autoencoder(masks, Architecture(), 3, 0, interrupt_beyond(1), checkpoints)
    resumed = train_autoencoder(masks, Architecture(), 3, 0, begun.append, checkpoints)
    unbroken = train_autoencoder(masks, Architecture(), 3, 0, interrupt_beyond(3))
    np.testing.assert_equal(weights_of(resumed), weights_of(unbroken))
    assert begun == [2]
