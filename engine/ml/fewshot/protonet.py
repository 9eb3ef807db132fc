"""The two-branch prototypical network and its episodic training (sections 3.2 and 3.4.1)."""

from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass

import numpy as np
import torch
from torch import nn

from engine.basics.batches import in_batches
from engine.ml.arrays import Floats, Ints, Pixels
from engine.ml.checkpoints.checkpoint import Checkpoint
from engine.ml.checkpoints.store import NO_CHECKPOINTS, CheckpointStore
from engine.ml.evaluation.folds import in_order_met
from engine.ml.fewshot.episodes import draw_episode
from engine.ml.fewshot.preparation import AUGMENTATIONS, augmented
from engine.ml.networks.backbone import Encoder

LEARNING_RATE, WEIGHT_DECAY, MOMENTUM = 1e-3, 1e-5, 0.9
DECAY, DECAY_AFTER = 0.1, 30 / 50  # of the epochs
VALIDATION_EPISODES = 50


class ProtoNet(nn.Module):
    """Coupled crops in, embeddings out: the image branch's, and then the frozen shape branch's."""

    shape_scale: torch.Tensor

    def __init__(self, image_branch: Encoder, shape_branch: nn.Module | None) -> None:
        super().__init__()
        self.image_branch = image_branch
        self.shape_branch = None if shape_branch is None else shape_branch.requires_grad_(False)
        self.register_buffer("shape_scale", torch.ones(1))

    def forward(self, crops: Sequence[Pixels]) -> torch.Tensor:
        return torch.cat(self._branches(crops), dim=1)

    @torch.no_grad()
    def embed(self, crops: Sequence[Pixels]) -> Floats:
        """(crops, features)."""
        self.eval()
        if not crops:  # as for a final model with no test photos
            return np.empty((0, 0), np.float32)
        return torch.cat([self(batch) for batch in in_batches(crops, 64)]).numpy()

    @torch.no_grad()
    def balance(self, crops: Sequence[Pixels], weight: float) -> None:
        """Scale the shape branch to `weight` times the image branch's spread over these crops."""
        if self.shape_branch is not None:
            self.eval()
            image, shape = (branch.var(dim=0).sum().sqrt() for branch in self._branches(crops))
            self.shape_scale *= weight * image / shape.clamp(min=1e-6)

    def _branches(self, crops: Sequence[Pixels]) -> list[torch.Tensor]:
        coupled = np.stack(crops)
        branches = [self.image_branch(coupled[..., :3])]
        if self.shape_branch is not None:
            masks = torch.tensor(coupled[:, None, ..., 3] > 127).float()
            branches.append(self.shape_branch.eval()(masks).flatten(1) * self.shape_scale)
        return branches


@dataclass(frozen=True)
class Task:
    """The data for episodes. `taught` and `held_out` are rows of the other three fields."""

    crops: Sequence[Pixels]
    labels: Ints
    groups: Ints
    taught: Ints
    held_out: Ints
    n_shot: int


@dataclass(frozen=True)
class EpisodicEpoch:
    training_loss: float
    held_out_loss: float | None
    episode_accuracies: list[float]  # of the validation episodes


def train_episodes(
    network: ProtoNet,
    task: Task,
    epochs: int,
    episodes: int,
    seed: int,
    checkpoints: CheckpointStore = NO_CHECKPOINTS,
) -> Iterator[EpisodicEpoch]:
    """Train in place. Validation chooses nothing, and has random numbers of its own."""
    rng, validation_rng = np.random.default_rng(seed).spawn(2)
    optimiser = torch.optim.SGD(
        network.image_branch.parameters(), LEARNING_RATE, MOMENTUM, weight_decay=WEIGHT_DECAY
    )
    checkpoint = Checkpoint(checkpoints, network, optimiser, [rng, validation_rng])
    history = [EpisodicEpoch(*fields) for fields in checkpoint.restore()]
    yield from history
    for done in range(len(history), epochs):
        if done >= max(1, round(DECAY_AFTER * epochs)):
            optimiser.param_groups[0]["lr"] = LEARNING_RATE * DECAY
        network.train()
        losses = []
        for _ in range(episodes):
            episode = draw_episode(
                task.labels, task.groups, task.taught, task.taught, task.n_shot, rng
            )
            if len(episode.query) < 2:
                continue  # too few different photos to ask anything
            embeddings = network(_turned(task, np.append(episode.support, episode.query), rng))
            support, query = embeddings.split([episode.support.size, len(episode.query)])
            loss, _ = _score(support.unflatten(0, episode.support.shape), query)
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            losses.append(loss.item())
        results = _validate(network, task, validation_rng)
        held_out_loss = float(np.mean([loss for loss, _ in results])) if results else None
        accuracies = [accuracy for _, accuracy in results]
        history.append(EpisodicEpoch(float(np.mean(losses or [0])), held_out_loss, accuracies))
        checkpoint.save([astuple(epoch) for epoch in history])
        yield history[-1]


def _validate(network: ProtoNet, task: Task, rng: np.random.Generator) -> list[tuple[float, float]]:
    """Support comes from teaching photos and queries from held-out ones, each embedded once."""
    if not len(task.held_out):
        return []
    drawn = (
        draw_episode(task.labels, task.groups, task.taught, task.held_out, task.n_shot, rng)
        for _ in range(VALIDATION_EPISODES)
    )
    episodes = [episode for episode in drawn if len(episode.query) > 1]
    if not episodes:
        return []
    rows = np.array(in_order_met(np.concatenate([np.append(e.support, e.query) for e in episodes])))
    embeddings = torch.from_numpy(network.embed(_turned(task, rows, rng)))
    places = np.zeros(len(task.labels), int)
    places[rows] = np.arange(len(rows))
    scored = (_score(embeddings[places[e.support]], embeddings[places[e.query]]) for e in episodes)
    return [(loss.item(), accuracy) for loss, accuracy in scored]


def _score(support: torch.Tensor, query: torch.Tensor) -> tuple[torch.Tensor, float]:
    """Loss and accuracy. `support` is (ways, n_shot, features), and query i is of class i."""
    logits = -torch.cdist(query, support.mean(dim=1))
    truth = torch.arange(len(query))
    accuracy = (logits.argmax(dim=1) == truth).float().mean().item()
    return nn.functional.cross_entropy(logits, truth), accuracy


def _turned(task: Task, rows: Ints, rng: np.random.Generator) -> list[Pixels]:
    return [augmented(task.crops[row], int(rng.integers(AUGMENTATIONS))) for row in rows]
