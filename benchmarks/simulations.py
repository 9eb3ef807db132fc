"""Simulates data whose truth is known, to count how often verdicts and intervals flatter."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial
from itertools import product

import numpy as np
from scipy.special import expit
from scipy.stats import norm

from engine.ml.evaluation.agreement import estimate_fleiss_kappa
from engine.ml.evaluation.intervals import estimates, measured
from engine.ml.evaluation.verdicts import fit_class_thresholds, fit_thresholds
from engine.ml.evaluation.weighted import LabelledPredictions, weighted_figures
from engine.ml.heads.predictions import Predictions

ERROR_RATE = 0.05
SHARED = 0.8  # of the variance of a film's score, by all films of its patient

Trial = Callable[[np.random.Generator], float]


def mean_of(trial: Trial, repeats: int) -> float:
    rng = np.random.default_rng(0)
    return float(np.mean([trial(rng) for _ in range(repeats)]))


def granted(patients: int, films: int, error: float, rng: np.random.Generator) -> bool:
    """Tell whether any threshold is granted, where the error is the same at every reliability."""
    groups = np.arange(patients).repeat(films)
    right = (rng.random(patients) >= error)[groups]
    reliability = rng.random(patients)[groups] + rng.normal(0, 0.01, len(groups))
    held_out = Predictions(np.zeros((len(groups), 2)), reliability, rng.random(patients)[groups])
    return fit_thresholds(held_out, right, groups, ERROR_RATE) is not None


def misses_too_many(positives: int, rng: np.random.Generator) -> bool:
    """Tell whether confident answers miss too many positives. Scores are N(1, 1) and N(-1, 1)."""
    labels = np.repeat([0, 1], [1000, positives])
    score = expit(rng.normal(2 * labels - 1))
    held_out = Predictions.by_margin(np.column_stack([1 - score, score]))
    thresholds = fit_class_thresholds(held_out, labels, np.arange(len(labels)), ERROR_RATE)
    level = thresholds.reliability[0]
    return level is not None and bool(norm.cdf(-2 * np.arctanh(level), loc=1) > ERROR_RATE)


def share_confident(photos: int, mislabelled: float, rng: np.random.Generator) -> float:
    """Find the share that is confident, where half of the least reliable tenth is wrong."""
    held_out = Predictions(np.zeros((photos, 2)), rng.random(photos), rng.random(photos))
    right = rng.random(photos) >= np.where(held_out.reliability < 0.1, 0.5, mislabelled)
    thresholds = fit_thresholds(held_out, right, np.arange(photos), ERROR_RATE)
    return float(thresholds.confident(held_out).mean()) if thresholds else 0


# In each of these, the right value is 5% at most.
FALSE_PROMISES: dict[str, Trial] = {
    "100 patients with 3 films each, 6% wrong": partial(granted, 100, 3, 0.06),
    "100 patients with 5 films each, 6% wrong": partial(granted, 100, 5, 0.06),
    "1,000 independent films, 5.1% wrong": partial(granted, 1000, 1, 0.051),
    "20 positives and 1,000 negatives": partial(misses_too_many, 20),
    "200 positives and 1,000 negatives": partial(misses_too_many, 200),
}


def cohort(
    positives: int, recall: float, most_films: int, rng: np.random.Generator
) -> LabelledPredictions:
    """Draw films of `positives` patients and twice as many others, each right by `recall`."""
    patients = 3 * positives
    groups = np.arange(patients).repeat(rng.integers(1, most_films + 1, patients))
    labels = (groups < positives).astype(int)
    noise = rng.normal(0, SHARED**0.5, patients)[groups]
    noise += rng.normal(0, (1 - SHARED) ** 0.5, len(groups))
    score = expit((2 * labels - 1) * norm.ppf(recall) + noise)
    scores = np.column_stack([1 - score, score])
    return LabelledPredictions(labels, scores.argmax(axis=1), scores, groups)


def coverage(positives: int, recall: float, most_films: int, repeats: int) -> dict[str, float]:
    """Find how often each figure's interval, where one is given, holds the true figure."""
    rng = np.random.default_rng(0)
    truths = measured(partial(weighted_figures, positive=1), cohort(200_000, recall, 1, rng))
    held = defaultdict(list)
    for _ in range(repeats):
        for name, found in estimates(cohort(positives, recall, most_films, rng), 1).items():
            if found.low is not None and found.high is not None:
                held[name].append(found.low <= (truths[name] or 0) <= found.high)
    return {name: float(np.mean(each)) for name, each in held.items()}


def report_verdicts() -> None:
    for name, trial in FALSE_PROMISES.items():
        print(f"{name}: a threshold breaks the error rate in {mean_of(trial, 1000):.1%}")
    for photos in (100, 200, 1000):
        for mislabelled in (0, 0.01):
            share = mean_of(partial(share_confident, photos, mislabelled), 200)
            print(f"{photos} photos, {mislabelled:.0%} mislabelled: {share:.1%} confident")


def report_intervals() -> None:
    for positives, recall, most_films in product((10, 30, 100), (0.7, 0.9, 0.98), (1, 5)):
        covered = coverage(positives, recall, most_films, 300)
        worst = min(covered, key=covered.__getitem__)
        print(
            f"{positives} positive patients, recall {recall:.0%}, up to {most_films} films each: "
            f"coverage from {covered[worst]:.1%} ({worst}) to {max(covered.values()):.1%}"
        )


def holds_kappa(films: int, share: float, error: float, rng: np.random.Generator) -> bool:
    """Tell whether Fleiss's interval holds the true kappa of three readers who err by chance."""
    yes = rng.binomial(3, np.where(rng.random(films) < share, 1 - error, error))
    found = estimate_fleiss_kappa(np.column_stack([yes, 3 - yes]), np.arange(films))
    said = share * (1 - error) + (1 - share) * error
    kappa = 1 - error * (1 - error) / (said * (1 - said))
    return found.low is None or found.high is None or found.low <= kappa <= found.high


def report_kappa() -> None:
    for films in (20, 100, 300):
        cases = product((0.1, 0.5), (0.03, 0.1))
        worst = min(mean_of(partial(holds_kappa, films, *case), 400) for case in cases)
        print(f"{films} films, three readers: Fleiss's kappa is covered in {worst:.1%} at worst")


if __name__ == "__main__":
    report_verdicts()
    report_intervals()
    report_kappa()
