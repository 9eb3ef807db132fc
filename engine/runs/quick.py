"""The `quick` recipe: frozen DINOv2 features and a logistic head, for both kinds of dataset."""

from db.words import FINAL, Kind, Verdict
from engine.arrays import Floats
from engine.features import EXTRACTOR, FeatureStore
from engine.heads.logistic import LogisticHead, fit_logistic, margins
from engine.progress import part
from engine.runs.contract import Answers, LearningCurve, Trained, Training
from engine.runs.recipes import QuickSettings

# Chosen on development data: see docs/methods.md.
PENALTIES = {Kind.EQUIPMENT: 10.0, Kind.RADIOGRAPH: 100.0}
FEATURES_SHARE = 0.95  # of a first run's time


def train(training: Training[QuickSettings]) -> Trained:
    features = FeatureStore(training.workspace).of(
        [example.region for example in training.examples],
        part(training.progress, 0, FEATURES_SHARE),
    )
    progress = part(training.progress, FEATURES_SHARE if features.extracted else 0, 1)
    balanced = training.kind is Kind.RADIOGRAPH
    method = "weighted_logistic" if balanced else "logistic"

    answers = []
    for done, model in enumerate(training.models):
        name = "the final model" if model == FINAL else f"fold {model} of {training.settings.folds}"
        progress(f"Training {name}", done / len(training.models))
        head = _fit(training, features.vectors, method, model, balanced)
        scores = head.scores(features.vectors[training.judged(model)])
        # This recipe fits no threshold on the margin, so it calls nothing confident.
        verdicts = [Verdict.CHECK] * len(scores)
        answers.append(Answers(method, model, scores, margins(scores), verdicts))

    tensors = {"weight": head.weight, "bias": head.bias}
    return Trained(method, answers, tensors, {"features": EXTRACTOR}, features.extracted)


def _fit(
    training: Training[QuickSettings], vectors: Floats, method: str, model: int, balanced: bool
) -> LogisticHead:
    taught, held_out = (
        (vectors[rows], training.labels[rows])
        for rows in (training.taught(model), training.held_out(model))
    )
    curve = LearningCurve(method, model)

    def trace(head: LogisticHead) -> None:
        # For the chart only. The fit runs to convergence, and nothing is chosen by these.
        curve.training_loss.append(head.loss(*taught, balanced=balanced))
        curve.held_out_loss.append(head.loss(*held_out, balanced=balanced))

    head = fit_logistic(
        *taught,
        training.n_classes,
        penalty=training.settings.penalty or PENALTIES[training.kind],
        balanced=balanced,
        on_step=None if model == FINAL else trace,
    )
    if model != FINAL:
        training.show_curve(curve)
    return head
