"""The Twin head of Badola et al., "Twin Augmented Architectures for Robust Classification of
COVID-19 Chest X-Ray Images" (2021). docs/twin.md says how its loss was reconstructed.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from engine.ml.arrays import Floats, Ints
from engine.ml.evaluation.folds import in_order_met
from engine.ml.evaluation.metrics import macro_f1
from engine.ml.imbalance.epochs import Epoch

TINY = 1e-9


@dataclass(frozen=True)
class Schedule:
    """The schedule of plain stochastic gradient descent."""

    learning_rate: float
    batch: int
    epochs: int


PAPER_SCHEDULE = Schedule(0.002, 30, 200)
BRISK_SCHEDULE = Schedule(0.02, 64, 25)


def hidden_widths(layers: int) -> list[int]:
    """List the widths of the paper's ablation: 256 neurons, and 128 for each further layer."""
    return [256, *[128] * (layers - 1)][:layers]


class Twin(nn.Module):
    """A network for each class, ending in planes that lie close to that class and no other.

    The networks share nothing. They are stacked only so that one product runs them all.
    """

    centre: Tensor
    scale: Tensor

    def __init__(self, features: int, n_classes: int, hidden: Sequence[int], planes: int) -> None:
        super().__init__()
        self.register_buffer("centre", torch.zeros(features))
        self.register_buffer("scale", torch.ones(()))
        sizes = list(pairwise([features, *hidden, planes]))
        self.weights = nn.ParameterList(torch.zeros(n_classes, *size) for size in sizes)
        self.biases = nn.ParameterList(torch.zeros(n_classes, 1, size[1]) for size in sizes)

    def forward(self, encodings: Tensor) -> Tensor:
        """(objects, features) in; w·φ(x) + b out, as (classes, objects, planes)."""
        values = (encodings - self.centre) / self.scale
        for depth, (weight, bias) in enumerate(zip(self.weights, self.biases, strict=True)):
            values = (values.tanh() if depth else values) @ weight + bias
        return values

    @torch.inference_mode()
    def scores(self, encodings: Floats) -> Floats:
        """(objects, classes), in inverse proportion to the distance of each one's nearest plane."""
        lengths = self.weights[-1].norm(dim=1, keepdim=True)
        distances = (self(_tensor(encodings)).abs() / lengths).amin(dim=2).T
        nearness = 1 / (distances.double().numpy() + TINY)
        return np.asarray(nearness / nearness.sum(axis=1, keepdims=True))


def twin_loss(outputs: Tensor, labels: Tensor, shares: Tensor) -> Tensor:
    """Sum every class's error, with C = 1. `shares` are the classes' in all training data.

    A class's own objects are drawn onto its nearest plane, and all others pushed to one side of
    theirs. Each of the two terms is a mean, so a rare class weighs as much as all the rest.
    """
    nearest = outputs.gather(2, outputs.abs().argmin(dim=2, keepdim=True))[..., 0]  # with its sign
    own = labels == torch.arange(len(shares))[:, None]
    errors = torch.where(own, nearest**2, (1 - nearest.tanh()) ** 2)
    share = torch.where(own, shares[:, None], 1 - shares[:, None])
    return (errors / share.clamp(min=TINY)).mean(dim=1).sum() / 2


@contextmanager
def _one_thread() -> Iterator[None]:
    """Compute on one thread, since on matrices this small two are half as fast."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


@_one_thread()
def fit_twin(
    twin: Twin,
    training: tuple[Floats, Ints],
    validation: tuple[Floats, Ints],
    schedule: Schedule,
    seed: int,
    on_epoch: Callable[[Epoch], None] = lambda epoch: None,
) -> Twin:
    """Train, and keep the weights of the best epoch: by validation F1, and then by loss."""
    generator = torch.Generator().manual_seed(seed)
    encodings, labels = _tensor(training[0]), torch.tensor(training[1])
    held, held_labels = _tensor(validation[0]), torch.tensor(validation[1])
    n_classes = len(twin.weights[0])
    shares, held_shares = (
        torch.bincount(each, minlength=n_classes) / len(each) for each in (labels, held_labels)
    )
    _initialise(twin, encodings, in_order_met(np.append(training[1], range(n_classes))), generator)
    parameters = list(twin.parameters())
    best, best_weights = (-np.inf, -np.inf), twin.state_dict()
    for number in range(1, schedule.epochs + 1):
        started, total = time.perf_counter(), 0.0
        for rows in torch.randperm(len(labels), generator=generator).split(schedule.batch):
            loss = twin_loss(twin(encodings[rows]), labels[rows], shares)
            # By hand, because torch.optim takes longer to load than this head to train.
            for parameter, slope in zip(
                parameters, torch.autograd.grad(loss, parameters), strict=True
            ):
                parameter.detach().sub_(slope, alpha=schedule.learning_rate)
            total += loss.item() * len(rows)
        with torch.no_grad():
            held_loss = twin_loss(twin(held), held_labels, held_shares).item()
        f1 = macro_f1(validation[1], twin.scores(validation[0]).argmax(axis=1), n_classes)
        if (f1, -held_loss) > best:
            best = (f1, -held_loss)
            best_weights = {name: value.clone() for name, value in twin.state_dict().items()}
        on_epoch(Epoch(number, total / len(labels), held_loss, time.perf_counter() - started))
    twin.load_state_dict(best_weights)
    return twin


@torch.no_grad()
def _initialise(twin: Twin, encodings: Tensor, classes: list[int], rng: torch.Generator) -> None:
    """Draw the classes' weights in this order, so that their numbers decide nothing."""
    twin.centre.copy_(encodings.mean(dim=0))
    twin.scale.copy_((encodings - twin.centre).square().mean().sqrt().clamp(min=TINY))
    for weight, bias in zip(twin.weights, twin.biases, strict=True):
        bound = weight.shape[1] ** -0.5
        for parameter in (weight, bias):
            parameter[classes] = torch.empty_like(parameter).uniform_(-bound, bound, generator=rng)


def _tensor(encodings: Floats) -> Tensor:
    return torch.tensor(encodings, dtype=torch.float32)
