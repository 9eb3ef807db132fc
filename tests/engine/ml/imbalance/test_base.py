from math import log

import numpy as np
import pytest
import torch
from torch import nn

from engine.ml.imbalance.base import Base, fine_tune
from engine.ml.imbalance.treatments import loss_for, oversampled
from engine.ml.networks.backbone import Encoder
from engine.ml.networks.hardware import weights_of
from engine.ml.networks.registry import Network
from tests.support import Interrupted, interrupt_beyond, memory_checkpoints

LABELS = np.array([0] * 9 + [1])
LOGITS = torch.tensor([[log(0.8), log(0.2)]] * 2)


def test_each_loss_is_as_worked_out_on_paper():
    losses = {
        name: loss_for(name, LABELS, 2)(LOGITS, torch.tensor([0, 1])).item()
        for name in ("plain", "weighted", "focal")
    }
    assert losses == pytest.approx(
        {
            "plain": -(log(0.8) + log(0.2)) / 2,
            "weighted": -(log(0.8) + 9 * log(0.2)) / 10,
            "focal": -(0.2**2 * log(0.8) + 0.8**2 * log(0.2)) / 2,
        }
    )


@pytest.mark.parametrize("gap", [0, 150], ids=["mixed classes", "no film is hard"])
def test_oversampling_evens_the_classes_with_blends_of_the_rare_ones(gap):
    labels = np.repeat([0, 1, 2], [60, 10, 8])
    films = np.random.default_rng(0).integers(0, 50, (78, 4, 4)) + gap * (labels > 0)[:, None, None]
    more, more_labels = oversampled(films.astype(np.uint8), labels, 0)
    assert np.array_equal(more[:78], films)
    assert np.bincount(more_labels) == pytest.approx([60, 60, 60], abs=6)
    blends, own = more[78:][more_labels[78:] == 1], films[labels == 1]
    assert ((own.min(axis=0) <= blends) & (blends <= own.max(axis=0))).all()


def base_of(layers, width):
    return Base(Encoder(Network("Tiny", "nobody/tiny", width), layers), 2)


def test_fine_tuning_stops_early_and_goes_back_to_its_least_validation_loss():
    labels = np.arange(33) % 2
    films = np.broadcast_to(200 * labels[:, None, None], (33, 2, 2)).astype(np.uint8)
    base, epochs = base_of(nn.Flatten(), 12), []
    loss = loss_for("plain", labels, 2)
    fine_tune(
        base,
        (films, labels),
        (films, 1 - labels),
        loss,
        epochs=50,
        patience=3,
        seed=0,
        on_batch=lambda done: None,
        on_epoch=epochs.append,
    )
    assert [epoch.number for epoch in epochs] == [1, 2, 3, 4]
    kept = loss(torch.tensor(base.see(films)[0]), torch.tensor(1 - labels)).item()
    assert kept == pytest.approx(epochs[0].validation_loss)
    assert kept < epochs[-1].validation_loss


def test_fine_tuning_that_is_cut_short_ends_with_the_weights_of_an_unbroken_one():
    rng = np.random.default_rng(0)
    data = rng.integers(0, 255, (40, 6, 6), dtype=np.uint8), np.arange(40) % 2

    def train(checkpoints, on_batch):
        torch.manual_seed(0)
        encoder = nn.Sequential(nn.Conv2d(3, 4, 3), nn.BatchNorm2d(4), nn.Flatten())
        base = base_of(encoder, 64)
        loss, epochs = loss_for("focal", data[1], 2), []
        fine_tune(
            base,
            data,
            data,
            loss,
            epochs=5,
            patience=5,
            seed=0,
            on_batch=on_batch,
            on_epoch=epochs.append,
            checkpoints=checkpoints,
        )
        return weights_of(base), [epoch.validation_loss for epoch in epochs]

    checkpoints, done = memory_checkpoints(), []
    with pytest.raises(Interrupted):
        train(checkpoints, interrupt_beyond(0.5))
    np.testing.assert_equal(
        train(checkpoints, done.append), train(memory_checkpoints(), interrupt_beyond(1))
    )
    assert min(done) == 0.4  # it went on after the second of five epochs
