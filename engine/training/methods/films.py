"""The recipes for radiographs that train no network: frozen features, and light heads on them."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from db.words import FINAL
from engine.basics.progress import Progress, part
from engine.datasets.curation.snapshots import Example
from engine.datasets.pictures.regions import Region
from engine.ml.arrays import Floats, Ints
from engine.ml.evaluation.folds import assign_folds
from engine.ml.evaluation.operating import best_f1_tilts, shift_threshold
from engine.ml.heads.components import fit_components
from engine.ml.heads.logistic import LogisticHead, fit_logistic
from engine.ml.heads.novelty import fit_novelty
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
    Features,
    FeatureStore,
    extractor_name,
)
from engine.training.methods.film_classifier import SPECS, FilmClassifier, answered, load_classifier
from engine.training.methods.registry import TwinShape
from engine.training.settings import FrozenFilmSettings
from engine.training.sources import CHECKS_GROUPS, unlike_rows

MAIN = "weighted_logistic"
INNER_FOLDS = 4


def averaged(
    store: FeatureStore, regions: Sequence[Region], specs: Sequence[FeatureSpec], progress: Progress
) -> Features:
    total: Floats = np.zeros((), np.float32)
    extracted: set[Region] = set()
    for done, spec in enumerate(specs):
        found = store.of(regions, part(progress, done / len(specs), (done + 1) / len(specs)), spec)
        total, extracted = total + found.vectors, extracted | found.extracted
    total /= len(specs)
    return Features(total, extracted)


@dataclass(frozen=True)
class FrozenHeads(Method):
    """The answer is a class-weighted logistic head's. The others are there to be compared."""

    specs: tuple[FeatureSpec, ...]
    twins: dict[str, TwinShape]

    def prepare(self, training: Training[FrozenFilmSettings], progress: Progress) -> PreparedMethod:
        store = FeatureStore(training.workspace, training.settings.network)
        features = averaged(store, training.regions, self.specs, progress)
        return PreparedMethod(
            partial(self._fit, training, features.vectors),
            len(features.extracted),
            lambda other, model: self._fit_main(other, features.vectors, model)[0],
        )

    def load(
        self, store: FeatureStore, saved: Saved, taught: Sequence[Example], progress: Progress
    ) -> FilmClassifier:
        return load_classifier(store, saved, taught, progress)

    def _fit_main(
        self, training: Training[FrozenFilmSettings], vectors: Floats, model: int
    ) -> tuple[Fitted, Floats]:
        """Fit the head that answers. Also gives every row's components, as this model has them."""
        network, taught = training.settings.network, training.train_rows(model)
        components = fit_components(vectors[taught], network.width)
        inputs, looks = components.of(vectors), vectors[:, : network.width]
        head = components.unfolded(_traced_head(training, inputs, model))
        novelty = fit_novelty(looks[taught])

        def validate(fitting: Ints, held: Ints) -> Predictions:
            scores = _logistic(training, inputs, fitting, balanced=True).scores(inputs[held])
            return Predictions.by_margin(scores, fit_novelty(looks[fitting]).ood_score(looks[held]))

        names = [spec.name for spec in self.specs]
        about = {"features": extractor_name(network), SPECS: names, CHECKS_GROUPS: True}
        fitted = Fitted(
            {MAIN: answered(head.scores, novelty, vectors[training.eval_rows(model)])},
            Saved.of(about, head=asdict(head), novelty=asdict(novelty)),
            cross_validate(training, taught, validate),
            unlike=unlike_rows(training, model, novelty, looks),
        )
        return fitted, inputs

    def _fit(
        self, training: Training[FrozenFilmSettings], vectors: Floats, model: int, report: Report
    ) -> Fitted:
        fitted, inputs = self._fit_main(training, vectors, model)
        taught, held_out = training.train_rows(model), training.eval_rows(model)
        rivals = dict.fromkeys(("plain_logistic", "tuned_threshold", *self.twins), fitted.main)
        # Only the main head is kept, so a rival with nothing to judge is not worth fitting.
        if len(held_out):
            rivals["plain_logistic"], rivals["tuned_threshold"] = _unweighted(
                training, inputs, taught, held_out
            )
            for done, (name, shape) in enumerate(self.twins.items(), start=1):
                report(done / (len(self.twins) + 1))
                twin = _twin(training, inputs, model, name, shape)
                rivals[name] = Predictions.by_margin(twin.scores(inputs[held_out]))
        return replace(fitted, answers=fitted.answers | rivals)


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
    sides = [(vectors[r], training.labels[r]) for r in (taught, training.held_out(model))]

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
