"""The recipes for radiographs that train no network: frozen features, and light heads on them."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from functools import partial

import numpy as np

from db.words import FINAL
from engine.basics.progress import Progress
from engine.datasets.curation.snapshots import Example
from engine.ml.arrays import Floats, Ints, Pixels
from engine.ml.evaluation.folds import assign_folds
from engine.ml.evaluation.operating import best_f1_tilts, shift_threshold
from engine.ml.heads.logistic import LogisticHead, fit_logistic
from engine.ml.heads.novelty import Novelty, fit_novelty
from engine.ml.heads.predictions import Predictions
from engine.ml.imbalance.twin import BRISK_SCHEDULE, Twin, fit_twin, hidden_widths
from engine.ml.masks.feature_specs import Cutout, FeatureSpec
from engine.ml.masks.rle import Rle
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
from engine.training.features import FeatureStore, extractor_name, network_of
from engine.training.methods.registry import TwinShape
from engine.training.settings import FrozenFilmSettings

MAIN = "weighted_logistic"
INNER_FOLDS = 4


@dataclass
class FilmClassifier:
    describe: Callable[[Pixels], Floats]  # a film in, (1, features) out
    score: Callable[[Floats], Floats]
    novelty: Novelty
    known: Floats

    def predict(self, pixels: Pixels, masks: Sequence[Rle | None]) -> tuple[Predictions, Floats]:
        features = self.describe(pixels)
        predictions = Predictions.by_margin(self.score(features), self.novelty.ood_score(features))
        return predictions, features


@dataclass(frozen=True)
class FrozenHeads(Method):
    """The answer is a class-weighted logistic head's. The others are there to be compared."""

    spec: FeatureSpec
    twins: dict[str, TwinShape]

    def prepare(self, training: Training[FrozenFilmSettings], progress: Progress) -> PreparedMethod:
        store = FeatureStore(training.workspace, training.settings.network)
        features = store.of(training.regions, progress, self.spec)
        return PreparedMethod(
            partial(self._fit, training, features.vectors), len(features.extracted)
        )

    def load(
        self, store: FeatureStore, saved: Saved, taught: Sequence[Example], progress: Progress
    ) -> FilmClassifier:
        store = store.using(network_of(saved.description["features"]))
        store.load_network(progress)
        return FilmClassifier(
            lambda pixels: store.describe([Cutout(pixels)], self.spec),
            LogisticHead(**saved.part("head")).scores,
            Novelty(**saved.part("novelty")),
            store.of([example.region for example in taught], progress, self.spec).vectors,
        )

    def _fit(
        self, training: Training[FrozenFilmSettings], vectors: Floats, model: int, report: Report
    ) -> Fitted:
        taught, held_out = training.train_rows(model), vectors[training.eval_rows(model)]
        head, novelty = _traced_head(training, vectors, model), fit_novelty(vectors[taught])
        validation, plain_scores = _cross_validate(training, vectors, taught)
        plain = tuned = _logistic(training, vectors, taught, balanced=False).scores(held_out)
        for tilt in best_f1_tilts(
            plain_scores, training.labels[validation.rows], training.positive
        ):
            tuned = shift_threshold(tuned, *tilt)
        rivals = {"plain_logistic": plain, "tuned_threshold": tuned}
        for done, (name, shape) in enumerate(self.twins.items(), start=1):
            report(done / (len(self.twins) + 1))
            # Only the main head is kept, so a rival with nothing to judge is not worth fitting.
            rivals[name] = (
                _twin(training, vectors, model, name, shape).scores(held_out)
                if len(held_out)
                else plain
            )
        description = {"features": extractor_name(training.settings.network)}
        return Fitted(
            {MAIN: Predictions.by_margin(head.scores(held_out), novelty.ood_score(held_out))}
            | {name: Predictions.by_margin(scores) for name, scores in rivals.items()},
            Saved.of(description, head=asdict(head), novelty=asdict(novelty)),
            validation,
        )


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
        block=training.settings.network.width,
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


def _cross_validate(
    training: Training[FrozenFilmSettings], vectors: Floats, taught: Ints
) -> tuple[Validation, Floats]:
    """Inner folds let every taught film validate. Also gives the plain head's scores of them."""
    inner = assign_folds(
        training.labels[taught], training.groups[taught], INNER_FOLDS, training.seed
    )
    rows, predictions, plain = [], [], []
    for fold in np.unique(inner):
        fitting, held = taught[inner != fold], vectors[taught[inner == fold]]
        scores = _logistic(training, vectors, fitting, balanced=True).scores(held)
        rows.append(taught[inner == fold])
        predictions.append(
            Predictions.by_margin(scores, fit_novelty(vectors[fitting]).ood_score(held))
        )
        plain.append(_logistic(training, vectors, fitting, balanced=False).scores(held))
    return Validation(np.concatenate(rows), Predictions.joined(predictions)), np.vstack(plain)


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
