import numpy as np
import pytest
from scipy.stats import beta

from engine.ml.evaluation.ticks import STRAY, Rehearsal, fit_tick_thresholds
from engine.ml.heads.predictions import Predictions

PHOTOS = 50
LABELS, GROUPS, NO_TABLES = np.arange(PHOTOS) % 5, np.arange(PHOTOS), np.zeros(PHOTOS, bool)


def thresholds(rows, said=None, untaught_ood=1.1):
    """The answers grow less reliable and less familiar from the first to the last."""
    rows, steps = np.array(rows), np.linspace(0, 1, len(rows))
    scores = np.eye(5)[LABELS[rows] if said is None else said]
    answers = Predictions(scores, 0.6 - steps / 2, 0.5 + steps / 4)
    rehearsal = Rehearsal(rows[rows != STRAY], rows, answers, np.full(len(rows), untaught_ood))
    return fit_tick_thresholds(rehearsal, LABELS, GROUPS, NO_TABLES, 0.05), answers


def test_five_items_with_ten_photos_each_get_ticks():
    found, answers = thresholds(range(PHOTOS))
    assert found.confident(answers).sum() == sum(found.evidence.ticked) == 47


def test_scenes_of_one_photo_are_one_observation():
    evidence = thresholds(np.repeat(range(20), 5))[0].evidence
    assert (evidence.singles, sum(evidence.shown)) == (20, 100)
    assert evidence.error_bound == pytest.approx(beta.ppf(0.95, 1, 19))


@pytest.mark.parametrize("mistake", ["misnamed", "stray"])
def test_ticks_stop_above_a_mistake(mistake):
    rows, said = np.arange(30), LABELS[:30].copy()
    if mistake == "stray":
        rows[20] = STRAY
    else:
        said[20] += 1
    found, answers = thresholds(rows, said)
    assert np.flatnonzero(found.confident(answers)).tolist() == list(range(20))


def test_what_an_untaught_item_would_pass_is_not_ticked():
    found, answers = thresholds(range(PHOTOS), untaught_ood=0.7)
    assert 0.68 < answers.ood_score[found.confident(answers)].max() < 0.7


def test_a_handful_of_photos_gets_no_tick():
    assert thresholds(np.repeat(range(6), 10))[0] is None


def test_a_lucky_streak_among_many_mistakes_gets_no_tick():
    said = np.append(LABELS[:11], (LABELS[11:] + np.arange(1, 40) % 2) % 5)
    assert thresholds(range(PHOTOS), said)[0] is None


def test_a_tight_class_asks_for_a_closer_match_than_a_loose_one():
    answers = Predictions(np.eye(5)[LABELS], np.full(PHOTOS, 0.4), np.where(LABELS == 0, 0.4, 0.8))
    rehearsal = Rehearsal(GROUPS, GROUPS, answers, np.full(PHOTOS, 1.1))
    found = fit_tick_thresholds(rehearsal, LABELS, GROUPS, NO_TABLES, 0.05)
    look_alikes = Predictions(np.eye(5)[:2], np.full(2, 0.4), np.full(2, 0.7))
    assert found.confident(look_alikes).tolist() == [False, True]
