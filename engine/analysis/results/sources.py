"""Each source's films, judged by a model that learned there and by one that did not."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property, partial
from typing import Any

from db.words import Verdict
from engine.analysis.results.predictions import PredictionRow, answers_of
from engine.ml.evaluation.differences import differences
from engine.ml.evaluation.intervals import Estimate, estimates, measured
from engine.ml.evaluation.weighted import weighted_figures

MUCH_WORSE = {"auroc": 0.05, "balanced_accuracy": 0.10}  # the least fall, if it is beyond noise


@dataclass(frozen=True)
class HeldOutSource:
    name: str
    positive: int | None
    pooled: list[PredictionRow]  # by the run's own models, which learned from every source
    held_out: list[PredictionRow]  # the same films, by a model that learned from the others

    @cached_property
    def figures(self) -> list[dict[str, float | None]]:
        """The pooled figures, and then the held-out ones, without the cost of intervals."""
        figures = partial(weighted_figures, positive=self.positive)
        return [measured(figures, answers_of(each)) for each in (self.pooled, self.held_out)]

    @cached_property
    def estimates(self) -> list[dict[str, Estimate]]:
        both = (self.pooled, self.held_out)
        if self.positive is None:
            return [{name: Estimate(value) for name, value in f.items()} for f in self.figures]
        return [estimates(answers_of(each), self.positive) for each in both]

    @cached_property
    def much_worse(self) -> list[str]:
        """The figures that fall far when the source is held out."""
        pooled, held_out = self.figures
        fallen = [
            name
            for name, least in MUCH_WORSE.items()
            if (pooled.get(name) or 0) - (held_out.get(name) or 0) >= least
        ]
        if not fallen:
            return []
        changes = differences(answers_of(self.pooled), answers_of(self.held_out), self.positive)
        return [name for name in fallen if changes[name].beyond_noise]

    @property
    def positives(self) -> int:
        return sum(p.label == self.positive for p in self.held_out)

    @property
    def confidently_missed(self) -> int:
        missed = (p for p in self.held_out if p.label == self.positive and not p.right)
        return sum(p.verdict is Verdict.CONFIDENT for p in missed)

    def to_dict(self) -> dict[str, Any]:
        pooled, held_out = ({name: asdict(e) for name, e in f.items()} for f in self.estimates)
        return {
            "count": len(self.held_out),
            "positives": self.positives,
            "pooled": pooled,
            "held_out": held_out,
            "confidently_missed": self.confidently_missed,
            "much_worse": self.much_worse,
        }


def held_out_sources(
    main: Sequence[PredictionRow], held_out: Sequence[PredictionRow], positive: int | None
) -> list[HeldOutSource]:
    """Pair the two answers on each film that has both."""
    pooled = {p.example.object_id: p for p in main} if held_out else {}
    by_model = defaultdict(list)
    for prediction in held_out:
        if prediction.example.object_id in pooled:
            by_model[prediction.fold].append(prediction)
    return [
        HeldOutSource(
            Counter(p.example.detail("source") for p in rows).most_common(1)[0][0],
            positive,
            [pooled[p.example.object_id] for p in rows],
            rows,
        )
        for rows in by_model.values()
    ]
