"""How many patients a wanted interval needs."""

from bisect import bisect_left

import scipy

from engine.ml.evaluation.intervals import FEWEST_GROUPS, TAIL

MOST_PATIENTS = 50_000


def patients_needed(share: float, margin: float) -> int | None:
    """Find the fewest patients that give a 95% interval of at most twice `margin` around `share`.

    It is Clopper and Pearson's interval, as a run reports it for one film a patient. None if it
    takes more than MOST_PATIENTS.
    """

    def is_enough(count: int) -> bool:
        found, missed = share * count, (1 - share) * count
        low = scipy.stats.beta.ppf(TAIL, found, missed + 1)
        return bool(scipy.stats.beta.ppf(1 - TAIL, found + 1, missed) - low <= 2 * margin)

    count = bisect_left(range(MOST_PATIENTS + 1), True, FEWEST_GROUPS, key=is_enough)
    return count if count <= MOST_PATIENTS else None
