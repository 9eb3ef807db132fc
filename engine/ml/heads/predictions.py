"""What any classifier says of some objects."""

from dataclasses import astuple, dataclass

import numpy as np

from engine.ml.arrays import Floats, Ints


@dataclass(frozen=True)
class Predictions:
    scores: Floats  # (objects, classes), each row summing to 1; the highest is the prediction
    reliability: Floats  # (objects,), from 0 to 1, and high is good
    ood_score: Floats  # (objects,): how unlike its predicted class it is, from 0

    @classmethod
    def by_margin(cls, scores: Floats, ood_score: Floats | None = None) -> "Predictions":
        """Make predictions whose reliability is the best score's lead over the second best."""
        runner_up, best = np.sort(scores, axis=1)[:, -2:].T
        return cls(scores, best - runner_up, 0 * best if ood_score is None else ood_score)

    @property
    def predicted(self) -> Ints:
        return np.asarray(self.scores.argmax(axis=1))

    def __getitem__(self, rows: Ints | np.ndarray) -> "Predictions":
        return Predictions(self.scores[rows], self.reliability[rows], self.ood_score[rows])

    @classmethod
    def joined(cls, parts: "list[Predictions]") -> "Predictions":
        columns = zip(*map(astuple, parts), strict=True)
        return cls(*map(np.concatenate, columns))
