"""Which fold did worst, whether that is more than chance, and what caused it."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import hypot
from statistics import NormalDist

from db.words import Role
from engine.analysis.results.metrics import Evaluation, RunMetrics
from engine.analysis.results.predictions import ROLES, PredictionRow, by_fold
from engine.basics.wording import counted, listed

FALSE_ALARMS = 0.05  # the share of runs in which some fold would stand out by chance
CLASSES_NAMED = 3


@dataclass(frozen=True)
class Weakest:
    fold: int
    stands_out: bool
    sentence: str
    causes: list[PredictionRow]  # its mistakes that the other folds would least lead one to expect


def weakest_fold(metrics: RunMetrics, evaluation: Evaluation) -> Weakest | None:
    """None with fewer than two folds, or where none does worse than the rest."""
    run, folds = metrics.run, by_fold(metrics.predictions, evaluation.split)
    if len(folds) < 2:
        return None
    # All folds judge the same test objects. Of held-out ones, the class is all that they share.
    same = ROLES[evaluation.split] is Role.TEST
    excesses = {
        fold: _excess(fold, folds, lambda j: j.example.object_id if same else j.label)
        for fold in folds
    }
    sizes = {fold: _z_score(excess) for fold, excess in excesses.items()}
    fold = max(sizes, key=sizes.__getitem__)
    if sizes[fold] <= 0:
        return None
    causes = [j for j, more in sorted(excesses[fold], key=lambda pair: -pair[1]) if more > 0]
    stands_out = bool(sizes[fold] > NormalDist().inv_cdf(1 - FALSE_ALARMS / len(folds)))
    wrong = sum(not prediction.right for prediction in folds[fold])
    expected = wrong - sum(more for _, more in excesses[fold])
    by_class: dict[int, float] = defaultdict(float)
    for prediction, more in excesses[fold]:
        by_class[prediction.label] += more
    ranked = Counter(by_class).most_common(CLASSES_NAMED)
    worst = [label for label, more in ranked if more >= ranked[0][1] / 3]
    names = [f'"{run.classes[label]}"' for label in worst]
    sentence = (
        f"{run.model_name(fold)} "
        f"{'stands out' if stands_out else 'is the weakest, but by no more than chance'}: it made "
        f"{counted(wrong, 'mistake')}, where the other {run.fold_noun}s would lead one to expect "
        f"{expected:.1f}. The excess is mostly in {listed(names)}."
    )
    return Weakest(fold, stands_out, sentence, causes)


def _excess(
    fold: int, folds: dict[int, list[PredictionRow]], like: Callable[[PredictionRow], int]
) -> list[tuple[PredictionRow, float]]:
    """Each of a fold's errors, 0 or 1, less the other folds' rate of error on its like."""
    others = [j for other, judged in folds.items() if other != fold for j in judged]
    seen, wrong = Counter(map(like, others)), Counter(like(j) for j in others if not j.right)
    return [
        (j, (not j.right) - wrong[like(j)] / seen[like(j)]) for j in folds[fold] if seen[like(j)]
    ]


def _z_score(excess: Sequence[tuple[PredictionRow, float]]) -> float:
    """A group's objects err together, so they count as one."""
    by_group: dict[int, float] = defaultdict(float)
    for prediction, more in excess:
        by_group[prediction.example.group_id] += more
    return sum(by_group.values()) / (hypot(*by_group.values()) or 1)
