"""The job that checks a dataset."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import chain

import numpy as np
from sklearn.decomposition import PCA
from sklearn.manifold import TSNE
from sqlalchemy import select

from db.tables import Picture
from db.words import JobKind, JobState, Role
from db.workspace import Workspace
from engine.analysis.audit import confounds, findings, records
from engine.analysis.audit.checks import last_change
from engine.analysis.audit.concerns import Check, Concern, Measurement, Severity
from engine.analysis.audit.confounds import Labelled
from engine.basics.batches import in_batches
from engine.basics.progress import Progress, part
from engine.basics.wording import counted
from engine.datasets.curation.classes import finding_names, follow_merges
from engine.datasets.curation.datasets import Dataset, get_dataset
from engine.datasets.curation.grouping import find_near_copies
from engine.datasets.curation.snapshots import RECORDED, Example, current_examples, of_finding
from engine.ml.arrays import Floats, Ints
from engine.ml.evaluation.confounding import out_of_fold
from engine.ml.evaluation.copies import unpack
from engine.ml.evaluation.doubts import doubtful_labels
from engine.ml.heads.prototypes import fit_prototypes
from engine.platform.jobs import queue
from engine.platform.jobs.queue import JobInfo
from engine.training.features import FeatureStore
from engine.training.methods.prototypes import QUICK

FEWEST_ON_MAP, MOST_ON_MAP = 5, 3000
USUAL_DISAGREEMENT = 0.1  # of a class. With more, the model is more likely at fault than the labels


def run_audit_job(workspace: Workspace, job: JobInfo, progress: Progress) -> Check:
    def politely(stage: str, done: float) -> None:
        """Report progress, and give way to a waiting import. Cached features are not lost."""
        waiting = (each for each in queue.active(workspace) if each.state is JobState.QUEUED)
        if done and any(each.kind is JobKind.IMPORT for each in waiting):
            raise queue.GiveWay
        progress(stage, done)

    find_near_copies(workspace, job.dataset_id, progress)
    with workspace.db.read() as session:
        dataset, seen = get_dataset(session, job.dataset_id), last_change(session, job.dataset_id)
        names = {key: row.name for key, row in follow_merges(session, dataset.id).items()}
        each_finding = finding_names(session, dataset.id)
        examples, _ = current_examples(session, dataset.id)
        teaching = [example for example in examples if example.role is Role.TEACH]
        # Each finding is checked as two classes: itself and its absence.
        tasks = {name: of_finding(teaching, key) for key, name in each_finding.items()}
        tasks = tasks or {"": teaching}
        concerns = [
            *records.check_copies(session, dataset, examples),
            *records.check_class_sizes(dataset, [*chain(*tasks.values())], names),
            *records.check_patient_ids(workspace, dataset),
            *findings.check_unclear(examples, each_finding),
        ]
    regions = [example.region for example in examples]
    features = FeatureStore(workspace).of(regions, part(politely, 0, 0.8)).vectors

    progress("Looking for what gives the label away", 0.8)
    rows = {example.object_id: row for row, example in enumerate(examples)}
    checked, doubted, among = {}, [], []
    for name, labelled in tasks.items():
        data = _labelled(labelled, names, features[[rows[e.object_id] for e in labelled]])
        if len(data.names) > 1 and len(set(data.groups)) > 1:
            checked[name] = _check_confounds(workspace, dataset, data)
            scores = _out_of_fold_scores(workspace, dataset, data, part(progress, 0.85, 0.9))
            doubted += [labelled[row] for row in doubtful_labels(data.labels, scores)]
            among += labelled
    worst = findings.worst_of_each_kind(checked)
    concerns = [*(c for _, c in worst if c), *concerns, *_doubts(dataset, doubted, among)]

    progress("Drawing the map", 0.9)
    return Check(
        last_change=seen,
        objects=len(examples),
        findings=sorted(concerns, key=lambda concern: list(Severity).index(concern.severity)),
        measurements=[measurement for measurement, _ in worst],
        points=_map(examples, features),
        doubted=[(example.object_id, example.class_id) for example in doubted],
    )


def _labelled(examples: Sequence[Example], names: Mapping[int, str], features: Floats) -> Labelled:
    # A finding comes before its absence, so that a tie between the two names the finding.
    class_ids = sorted({example.class_id for example in examples}, key=lambda key: (key < 0, key))
    places = {key: place for place, key in enumerate(class_ids)}
    labels = np.array([places[example.class_id] for example in examples], int)
    groups = np.array([example.group_id for example in examples])
    return Labelled(examples, [names[key] for key in class_ids], labels, groups, features)


def _check_confounds(
    workspace: Workspace, dataset: Dataset, data: Labelled
) -> list[tuple[Measurement, Concern | None]]:
    query = select(Picture.digest, Picture.width, Picture.height, Picture.sketch)
    with workspace.db.read() as session:
        stored = {
            row.digest: row
            for some in in_batches({example.picture_digest for example in data.examples})
            for row in session.execute(query.where(Picture.digest.in_(some)))
        }
    pictures = [stored[example.picture_digest] for example in data.examples]
    values = {kind: [example.detail(kind) for example in data.examples] for kind in RECORDED}
    values["size"] = confounds.size_categories([(each.width, each.height) for each in pictures])
    checked = [confounds.check_category(data, kind, each) for kind, each in values.items()]
    # A model never sees what lies around a masked object.
    if not (dataset.traits.has_masks and any(example.box for example in data.examples)):
        checked.append(confounds.check_border(data, unpack([each.sketch for each in pictures])))
    return checked


def _out_of_fold_scores(
    workspace: Workspace, dataset: Dataset, data: Labelled, progress: Progress
) -> Floats:
    """Score each example out of fold, with the quick recipe's head."""
    if not dataset.traits.few_shot:
        return confounds.logistic_scores(data.features, data.labels, data.groups)
    store, regions = FeatureStore(workspace), [example.region for example in data.examples]
    parts = {spec: store.of(regions, progress, spec).vectors for spec in QUICK.weights}
    blocks = [(each.shape[1], QUICK.weights[spec]) for spec, each in parts.items()]
    vectors = np.hstack(list(parts.values()))

    def score(taught: Ints, rows: Ints) -> Floats:
        head = fit_prototypes(vectors[taught], data.labels[taught], len(data.names), blocks)
        return head.predict(vectors[rows]).scores

    return out_of_fold(data.labels, data.groups, score)


def _doubts(
    dataset: Dataset, doubted: Sequence[Example], among: Sequence[Example]
) -> list[Concern]:
    if not doubted:
        return []
    doubts, sizes = (Counter(example.class_id for example in each) for each in (doubted, among))
    many = np.mean([doubts[key] / size for key, size in sizes.items()]) > USUAL_DISAGREEMENT
    advice = "Look at them in this order, and correct those that are wrong."
    if dataset.has_findings:
        advice = "Train, and see each finding's doubtful labels on the Review page."
    return [
        Concern(
            kind="label_doubt",
            severity=Severity.NOTE if many else Severity.WARNING,
            message=(
                f"A model that had not seen them disagrees with {len(doubted):,} of "
                f"{counted(len(among), 'label')}."
            ),
            advice=advice + (" With so many, most will be the model's mistakes." if many else ""),
            sets=[[example.image_id for example in doubted]],
        )
    ]


def _map(examples: Sequence[Example], features: Floats) -> list[tuple[int, float, float]]:
    """t-SNE, as in the Twin paper. Of a large dataset it draws a random sample."""
    if len(examples) < FEWEST_ON_MAP:
        return []
    rows = np.sort(np.random.default_rng(0).permutation(len(examples))[:MOST_ON_MAP])
    reduced = PCA(min(50, len(rows)), random_state=0).fit_transform(features[rows])
    tsne = TSNE(
        perplexity=min(30, (len(rows) - 1) / 3), max_iter=500, init="random", random_state=0
    )
    places = tsne.fit_transform(reduced).astype(float).round(2)
    return [(examples[row].object_id, x, y) for row, (x, y) in zip(rows, places, strict=True)]
