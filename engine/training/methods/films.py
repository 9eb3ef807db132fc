"""The recipes for radiographs that train no network: frozen features, and light heads on them."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

import numpy as np

from db.words import FINAL
from engine.basics.progress import Progress
from engine.datasets.curation.snapshots import Example
from engine.ml.arrays import Floats, Ints, evenly
from engine.ml.evaluation.folds import assign_folds
from engine.ml.evaluation.operating import best_f1_tilts, shift_threshold
from engine.ml.heads.logistic import LogisticHead, fit_logistic
from engine.ml.heads.novelty import Novelty, fit_novelty
from engine.ml.heads.predictions import Predictions
from engine.ml.imbalance.twin import BRISK_SCHEDULE, Twin, fit_twin, hidden_widths
from engine.ml.masks.feature_specs import FeatureSpec
from engine.training.contract import (
    Fitted,
    LearningCurve,
    Method,
    PreparedMethod,
    Report,
    Saved,
    Training,
    Validation,
)
from engine.training.features import (
    FeatureStore,
    extractor_name,
)
from engine.training.methods.film_classifier import SPECS, FilmClassifier, load_classifier
from engine.training.methods.film_features import FilmFeatures
from engine.training.methods.registry import TwinShape
from engine.training.settings import FrozenFilmSettings
from engine.training.sources import CHECKS_GROUPS, unlike_rows

MAIN = "weighted_logistic"
INNER_FOLDS = 4
MOST_TRACED = 2000  # of the films on each side of a learning curve


@dataclass(frozen=True)
class FrozenHeads(Method):
    """The answer is a class-weighted logistic head's. The others are there to be compared."""

    specs: tuple[FeatureSpec, ...]
    twins: dict[str, TwinShape]

    def prepare(self, training: Training[FrozenFilmSettings], progress: Progress) -> PreparedMethod:
        features = FilmFeatures(training, self.specs, progress)
        return PreparedMethod(
            fit=lambda model, report: self._fit(features, training, model),
            features_extracted=features.extracted,
            refit=partial(self._fit, features),
            rivals=partial(self._rivals, features, training),
            is_brisk=features.are_few,
        )

    def load(
        self, store: FeatureStore, saved: Saved, taught: Sequence[Example], progress: Progress
    ) -> FilmClassifier:
        return load_classifier(store, saved, taught, progress)

    def _fit(
        self, features: FilmFeatures, training: Training[FrozenFilmSettings], model: int
    ) -> Fitted:
        """Fit the head that answers."""
        projection, looks = features.projection(training, model), features.looks
        inputs, taught = projection.inputs, training.train_rows(model)
        head, novelty = _traced_head(training, inputs, model), fit_novelty(looks[taught])

        def predict(head: LogisticHead, novelty: Novelty, rows: Ints) -> Predictions:
            return Predictions.by_margin(head.scores(inputs[rows]), novelty.ood_score(looks[rows]))

        def validate(fitting: Ints, held: Ints) -> Predictions:
            inner = _logistic(training, inputs, fitting, balanced=True)
            return predict(inner, fit_novelty(looks[fitting]), held)

        network, names = training.settings.network, [spec.name for spec in self.specs]
        about = {"features": extractor_name(network), SPECS: names, CHECKS_GROUPS: True}
        unfolded = asdict(projection.components.unfolded(head)) if projection.components else {}
        return Fitted(
            {MAIN: predict(head, novelty, training.eval_rows(model))},
            Saved.of(about, head=unfolded, novelty=asdict(novelty)),
            cross_validate(training, taught, validate),
            unlike=unlike_rows(training, model, novelty, looks),
        )

    def _rivals(
        self,
        features: FilmFeatures,
        training: Training[FrozenFilmSettings],
        model: int,
        report: Report,
    ) -> dict[str, Predictions]:
        taught, held_out = training.train_rows(model), training.eval_rows(model)
        if not len(held_out):  # no rival is kept, so one with nothing to judge is not worth fitting
            return {}
        inputs = features.projection(training, model).inputs
        plain, tuned = _unweighted(training, inputs, taught, held_out)
        answers = {"plain_logistic": plain, "tuned_threshold": tuned}
        for done, (name, shape) in enumerate(self.twins.items(), start=1):
            report(done / (len(self.twins) + 1))
            twin = _twin(training, inputs, model, name, shape)
            answers[name] = Predictions.by_margin(twin.scores(inputs[held_out]))
        return answers


def _logistic(
    training: Training[FrozenFilmSettings],
    vectors: Floats,
    rows: Ints,
    *,
    balanced: bool,
    on_step: Callable[[LogisticHead], None] | None = None,
) -> LogisticHead:
    return fit_logistic(
        vectors[rows],
        training.labels[rows],
        training.n_classes,
        penalty=training.settings.penalty,
        balanced=balanced,
        on_step=on_step,
    )


def _traced_head(
    training: Training[FrozenFilmSettings], vectors: Floats, model: int
) -> LogisticHead:
    taught, curve = training.train_rows(model), LearningCurve(MAIN, model, "Step")
    traced = (taught, training.by_content(training.held_out(model)))
    sides = [(vectors[r], training.labels[r]) for r in (evenly(e, MOST_TRACED) for e in traced)]

    def trace(head: LogisticHead) -> None:
        # For the chart only. The fit runs to convergence, and nothing is chosen by these.
        curve.add(len(curve.steps) + 1, *(head.loss(*side, balanced=True) for side in sides))

    head = _logistic(
        training, vectors, taught, balanced=True, on_step=None if model == FINAL else trace
    )
    training.show_curve(curve)
    return head


def cross_validate(
    training: Training[Any], taught: Ints, predict: Callable[[Ints, Ints], Predictions]
) -> Validation:
    """Let every taught film validate, in inner folds. `predict` takes rows to fit and to judge."""
    inner = assign_folds(
        training.labels[taught], training.groups[taught], INNER_FOLDS, training.seed
    )
    sides = [(taught[inner != fold], taught[inner == fold]) for fold in np.unique(inner)]
    rows = np.concatenate([held for _, held in sides])
    return Validation(rows, Predictions.joined([predict(*each) for each in sides]))


def _unweighted(
    training: Training[FrozenFilmSettings], vectors: Floats, taught: Ints, held_out: Ints
) -> tuple[Predictions, Predictions]:
    """Answer by a head without class weights, and by that at the threshold of best F1."""

    def predict(fitting: Ints, held: Ints) -> Predictions:
        head = _logistic(training, vectors, fitting, balanced=False)
        return Predictions.by_margin(head.scores(vectors[held]))

    plain, inner = predict(taught, held_out), cross_validate(training, taught, predict)
    tuned, labels = plain.scores, training.labels[inner.rows]
    for tilt in best_f1_tilts(inner.predictions.scores, labels, training.positive):
        tuned = shift_threshold(tuned, *tilt)
    return plain, Predictions.by_margin(tuned)


def _twin(
    training: Training[FrozenFilmSettings], vectors: Floats, model: int, name: str, shape: TwinShape
) -> Twin:
    twin = Twin(vectors.shape[1], training.n_classes, hidden_widths(shape.layers), shape.planes)
    fitting, validating = (
        (vectors[r], training.labels[r]) for r in training.train_val_split(model)
    )
    curve = LearningCurve(name, model, "Epoch")
    fit_twin(twin, fitting, validating, BRISK_SCHEDULE, training.seed_of(model), curve.add_epoch)
    training.show_curve(curve)
    return twin
