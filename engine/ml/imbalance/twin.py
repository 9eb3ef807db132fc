"""The Twin head of Badola et al., "Twin Augmented Architectures for Robust Classification of
COVID-19 Chest X-Ray Images" (2021). docs/twin.md says how its loss was reconstructed.
"""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from engine.ml.arrays import Floats, Ints
from engine.ml.evaluation.folds import in_order_met
from engine.ml.evaluation.metrics import macro_f1
from engine.ml.imbalance.epochs import Epoch
from engine.ml.threads import one_thread

ROWS_AT_ONCE = 4096
TINY = 1e-9


@dataclass(frozen=True)
class Schedule:
    """The schedule of plain stochastic gradient descent."""

    learning_rate: float
    batch: int
    epochs: int
    most_rows: int | None = None  # that an epoch draws, and that validate it


PAPER_SCHEDULE = Schedule(0.002, 30, 200)
BRISK_SCHEDULE = Schedule(0.02, 64, 25, most_rows=5000)


def hidden_widths(layers: int) -> list[int]:
    """List the widths of the paper's ablation: 256 neurons, and 128 for each further layer."""
    return [256, *[128] * (layers - 1)][:layers]


class Twin:
    """A network for each class, ending in planes that lie close to that class and no other.

    The networks share nothing. They are stacked only so that one product runs them all. They are
    in numpy, because torch takes longer to load than they take to train.
    """

    def __init__(self, features: int, n_classes: int, hidden: Sequence[int], planes: int) -> None:
        sizes = list(pairwise([features, *hidden, planes]))
        self.centre, self.scale = np.zeros(features, np.float32), np.ones((), np.float32)
        self.weights = [np.zeros((n_classes, *size), np.float32) for size in sizes]
        self.biases = [np.zeros((n_classes, 1, size[1]), np.float32) for size in sizes]

    @property
    def tensors(self) -> dict[str, Floats]:
        """Its own arrays, by their names in a stored model."""
        return {
            "centre": self.centre,
            "scale": self.scale,
            **{f"weights.{depth}": each for depth, each in enumerate(self.weights)},
            **{f"biases.{depth}": each for depth, each in enumerate(self.biases)},
        }

    def load(self, tensors: Mapping[str, Floats]) -> None:
        for name, own in self.tensors.items():
            own[...] = tensors[name]

    def layers(self, encodings: Floats) -> list[Floats]:
        """List each layer's input, and last w·φ(x) + b, as (classes, objects, planes)."""
        values = [(encodings.astype(np.float32, copy=False) - self.centre) / self.scale]
        for weight, bias in zip(self.weights, self.biases, strict=True):
            outputs = values[-1] @ weight + bias
            values.append(outputs if weight is self.weights[-1] else np.tanh(outputs))
        return values

    def outputs(self, encodings: Floats) -> Floats:
        batches = np.split(encodings, range(ROWS_AT_ONCE, len(encodings), ROWS_AT_ONCE))
        with one_thread():
            return np.concatenate([self.layers(batch)[-1] for batch in batches], axis=1)

    def scores(self, encodings: Floats) -> Floats:
        """(objects, classes), in inverse proportion to the distance of each one's nearest plane."""
        return self.scores_at(self.outputs(encodings))

    def scores_at(self, outputs: Floats) -> Floats:
        lengths = np.linalg.norm(self.weights[-1], axis=1, keepdims=True)
        nearness = 1 / ((np.abs(outputs) / lengths).min(axis=2).T.astype(np.float64) + TINY)
        return np.asarray(nearness / nearness.sum(axis=1, keepdims=True))

    def descend(self, encodings: Floats, labels: Ints, shares: Floats, rate: float) -> float:
        """Take one step of gradient descent on a batch, and give its loss before that."""
        *inputs, outputs = self.layers(encodings)
        loss, slopes = twin_loss(outputs, labels, shares)
        steps = (rate * slopes).astype(np.float32)
        for depth in reversed(range(len(inputs))):
            below, weight = inputs[depth], self.weights[depth]
            change = below.swapaxes(-1, -2) @ steps
            self.biases[depth] -= steps.sum(axis=1, keepdims=True)
            if depth:
                steps = steps @ weight.swapaxes(1, 2) * (1 - below**2)
            weight -= change
        return loss


def twin_loss(outputs: Floats, labels: Ints, shares: Floats) -> tuple[float, Floats]:
    """Sum every class's error, with C = 1, and give its slope at each output.

    A class's own objects are drawn onto its nearest plane, and all others pushed to one side of
    theirs. Each of the two terms is a mean, so a rare class weighs as much as all the rest.
    `shares` are the classes' in all training data.
    """
    is_nearest = np.abs(outputs).argmin(axis=2, keepdims=True) == np.arange(outputs.shape[2])
    nearest = outputs[is_nearest].reshape(outputs.shape[:2])  # with its sign
    own, side = labels == np.arange(len(shares))[:, None], np.tanh(nearest)
    weights = 1 / (len(labels) * np.where(own, shares[:, None], 1 - shares[:, None]).clip(TINY))
    errors = np.where(own, nearest, side - 1)
    slopes = weights * errors * np.where(own, 1, 1 - side**2)
    return float((weights * errors**2).sum() / 2), is_nearest * slopes[..., None]


@one_thread()
def fit_twin(
    twin: Twin,
    training: tuple[Floats, Ints],
    validation: tuple[Floats, Ints],
    schedule: Schedule,
    seed: int,
    on_epoch: Callable[[Epoch], None] = lambda epoch: None,
) -> Twin:
    """Train, and keep the weights of the best epoch: by validation F1, and then by loss."""
    rng, n_classes, (encodings, labels) = (
        np.random.default_rng(seed),
        len(twin.weights[0]),
        training,
    )
    held, held_labels = validation[0][: schedule.most_rows], validation[1][: schedule.most_rows]
    shares, held_shares = (
        np.bincount(each, minlength=n_classes) / len(each) for each in (labels, held_labels)
    )
    classes = in_order_met(np.append(labels, range(n_classes)))
    _initialise(twin, encodings[: schedule.most_rows], classes, rng)
    best, best_tensors = (-np.inf, -np.inf), twin.tensors
    for number in range(1, schedule.epochs + 1):
        started, drawn = time.perf_counter(), rng.permutation(len(labels))[: schedule.most_rows]
        total = sum(
            len(rows) * twin.descend(encodings[rows], labels[rows], shares, schedule.learning_rate)
            for rows in np.split(drawn, range(schedule.batch, len(drawn), schedule.batch))
        )
        outputs = twin.outputs(held)
        held_loss, _ = twin_loss(outputs, held_labels, held_shares)
        f1 = macro_f1(held_labels, twin.scores_at(outputs).argmax(axis=1), n_classes)
        if (f1, -held_loss) > best:
            best = (f1, -held_loss)
            best_tensors = {name: each.copy() for name, each in twin.tensors.items()}
        on_epoch(Epoch(number, total / len(drawn), held_loss, time.perf_counter() - started))
    twin.load(best_tensors)
    return twin


def _initialise(
    twin: Twin, encodings: Floats, classes: list[int], rng: np.random.Generator
) -> None:
    """Draw the classes' weights in this order, so that their numbers decide nothing."""
    twin.centre[...] = encodings.mean(axis=0, dtype=np.float64)
    twin.scale[...] = max(np.sqrt(np.square(encodings - twin.centre).mean()), TINY)
    for weight, bias in zip(twin.weights, twin.biases, strict=True):
        bound = weight.shape[1] ** -0.5
        for parameter in (weight, bias):
            parameter[classes] = rng.uniform(-bound, bound, parameter.shape)
