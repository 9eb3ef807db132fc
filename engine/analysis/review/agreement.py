"""How far a second reader agrees with the labels."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.analysis.review.second_reading import SampledObject
from engine.basics.wording import counted, decimal, percent
from engine.ml.evaluation.intervals import Estimate, estimate_kappa

FEWEST_FOR_KAPPA = 10


@dataclass(frozen=True)
class Agreement:
    reader: str
    count: int
    agreed: int
    kappa: Estimate | None


def agreements(items: Sequence[SampledObject]) -> list[Agreement]:
    """Compare each reader with the labels as they were, so that settling hides no disagreement."""
    found = []
    for reader in sorted({item.reader for item in items if item.second}):
        read = [item for item in items if item.reader == reader and item.second]
        first, second = np.array([(item.first, item.second) for item in read]).T
        groups = np.unique([item.group for item in read], return_inverse=True)[1]
        kappa = estimate_kappa(first, second, groups) if len(read) >= FEWEST_FOR_KAPPA else None
        found.append(Agreement(reader, len(read), int((first == second).sum()), kappa))
    return found


def describe_agreement(agreement: Agreement) -> str:
    said = (
        f"{agreement.reader} agreed with {agreement.agreed:,} of "
        f"{counted(agreement.count, 'label')} ({percent(agreement.agreed / agreement.count)})."
    )
    if (kappa := agreement.kappa) is None or kappa.value is None:
        return f"{said} Cohen's kappa needs {FEWEST_FOR_KAPPA} labels or more, of two classes."
    interval = f"95% interval {decimal(kappa.low)} to {decimal(kappa.high)}"
    return f"{said} Cohen's kappa: {decimal(kappa.value)} ({interval})."
