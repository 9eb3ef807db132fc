import numpy as np
import pytest
from scipy.stats import binomtest

from engine.ml.evaluation.agreement import estimate_fleiss_kappa
from engine.ml.evaluation.intervals import Estimate
from engine.ml.evaluation.sample_size import patients_needed


def test_fleiss_kappa_of_a_case_worked_out_on_paper():
    """Pairs agree in (1 + 1 + 1/3 + 1/3) / 4 = 2/3 of cases, and by chance in 1/2."""
    counts = np.array([[3, 0, 0], [0, 3, 0], [2, 1, 0], [1, 2, 0]])
    assert estimate_fleiss_kappa(counts, np.arange(4)).value == pytest.approx(1 / 3)
    assert estimate_fleiss_kappa(counts[:1], np.arange(1)) == Estimate()


def test_films_of_one_patient_count_once_and_perfect_agreement_leaves_doubt():
    counts = np.tile([[3, 0], [0, 3], [3, 0], [2, 1]], (20, 1))
    apart, together = (estimate_fleiss_kappa(counts, np.arange(80) % n) for n in (80, 12))
    assert together.low < apart.low < apart.value < apart.high < together.high
    perfect = estimate_fleiss_kappa(np.tile([[3, 0], [0, 3]], (10, 1)), np.arange(20))
    assert perfect.low < 0.9 < perfect.value == perfect.high == 1


@pytest.mark.parametrize(("share", "margin"), [(0.9, 0.05), (0.8, 0.1), (0.5, 0.03)])
def test_the_patients_needed_give_scipys_exact_interval_of_the_wanted_width(share, margin):
    def width(count):
        interval = binomtest(round(share * count), count).proportion_ci()
        return interval.high - interval.low

    needed = patients_needed(share, margin)
    assert width(needed // 10 * 10 + 10) <= 2 * margin < width((needed - 1) // 10 * 10)
    assert patients_needed(share, 0.0001) is None
