"""The job that checks a dataset."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
from sklearn.decomposition import PCA
from sklearn.manifold import TSNE
from sqlalchemy import select

from db.tables import Image, Picture
from db.words import JobKind, JobState, Role
from db.workspace import Workspace
from engine.analysis.audit import confounds, findings, records
from engine.analysis.audit.checks import last_change
from engine.analysis.audit.concerns import MOST_LISTED, Check, Concern, Severity
from engine.analysis.audit.labelled import Labelled, tasks_of
from engine.basics.progress import Progress, part
from engine.basics.wording import counted
from engine.datasets.curation.classes import finding_names, follow_merges
from engine.datasets.curation.datasets import Dataset, get_dataset
from engine.datasets.curation.near_copies import find_near_copies, sketches_of
from engine.datasets.curation.snapshots import RECORDED, Example, current_examples
from engine.ml.arrays import Floats, Ints
from engine.ml.evaluation.confounding import out_of_fold
from engine.ml.evaluation.doubts import doubtful_labels
from engine.ml.heads.prototypes import fit_prototypes
from engine.platform.jobs import queue
from engine.platform.jobs.queue import JobInfo
from engine.training.features import FeatureStore
from engine.training.methods.prototypes import QUICK

CONFOUNDS = "Looking for what gives the label away"
FEWEST_ON_MAP, MOST_ON_MAP = 5, 3000
USUAL_DISAGREEMENT = 0.1  # of a class. With more, the model is more likely at fault than the labels


def run_audit_job(workspace: Workspace, job: JobInfo, progress: Progress) -> Check:
    def politely(stage: str, done: float) -> None:
        """Report progress, and give way to a waiting import. What is done is not lost."""
        waiting = (each for each in queue.active(workspace) if each.state is JobState.QUEUED)
        if done and any(each.kind is JobKind.IMPORT for each in waiting):
            raise queue.GiveWay
        progress(stage, done)

    find_near_copies(workspace, job.dataset_id, politely)
    with workspace.db.read() as session:
        dataset, seen = get_dataset(session, job.dataset_id), last_change(session, job.dataset_id)
        names = {key: row.name for key, row in follow_merges(session, dataset.id).items()}
        each_finding = finding_names(session, dataset.id)
        examples, _ = current_examples(session, dataset.id)
        is_teaching = np.array([example.role is Role.TEACH for example in examples], bool)
        teaching = [example for example in examples if example.role is Role.TEACH]
        tasks = tasks_of(teaching, names, each_finding)
        concerns = [
            *records.check_copies(session, dataset, examples),
            *records.check_class_sizes(dataset, tasks.values()),
            *records.check_patient_ids(workspace, dataset),
            *findings.check_unclear(examples, each_finding),
        ]
    regions = [example.region for example in examples]
    store = FeatureStore(workspace)
    features = store.of(regions, part(politely, 0, 0.8), dtype=np.float16).vectors

    worst, doubted = [], []
    if tasks := {name: task for name, task in tasks.items() if task.can_be_scored}:
        taught = features[is_teaching]
        checked = _confounds(workspace, dataset, teaching, taught, tasks, part(progress, 0.8, 0.86))
        worst = findings.worst_of_each_kind(checked)
        score = _quick_scorer(store, dataset, teaching, taught, part(progress, 0.86, 0.88))
        doubts = []
        for done, task in enumerate(tasks.values()):
            progress("Looking for doubtful labels", 0.88 + 0.04 * done / len(tasks))
            doubts.append((task, doubtful_labels(task.labels, score(task))))
        concerns += _doubts(dataset, doubts)
        doubted = [pair for task, rows in doubts for pair in task.as_labelled(rows[:MOST_LISTED])]
    concerns = [*(concern for _, concern in worst if concern), *concerns]

    progress("Drawing the map", 0.92)
    return Check(
        last_change=seen,
        objects=len(examples),
        findings=sorted(concerns, key=lambda concern: list(Severity).index(concern.severity)),
        measurements=[measurement for measurement, _ in worst],
        points=_map(examples, features),
        doubted=doubted[:MOST_LISTED],
    )


def _confounds(
    workspace: Workspace,
    dataset: Dataset,
    teaching: Sequence[Example],
    features: Floats,
    tasks: Mapping[str, Labelled],
    progress: Progress,
) -> dict[str, list[findings.Checked]]:
    progress(CONFOUNDS, 0)
    query = select(Image.id, Picture.width, Picture.height).join(Picture)
    with workspace.db.read() as session:
        rows = session.connection().execute(query.where(Image.dataset_id == dataset.id))
        sizes = {image_id: (width, height) for image_id, width, height in rows}
        borders = None
        # A model never sees what lies around a masked object.
        if not (dataset.traits.has_masks and any(example.box for example in teaching)):
            digests = [example.picture_digest for example in teaching]
            borders = confounds.borders_of(sketches_of(session, digests))
    values = {kind: [example.detail(kind) for example in teaching] for kind in RECORDED}
    # An image that was erased meanwhile has no size.
    values["size"] = confounds.size_categories([sizes.get(e.image_id, (0, 0)) for e in teaching])
    groups = np.array([example.group_id for example in teaching])
    details = [confounds.read_detail(kind, each, features, groups) for kind, each in values.items()]
    checked = {}
    for done, (name, task) in enumerate(tasks.items(), 1):
        progress(CONFOUNDS, done / (len(tasks) + 1))
        checked[name] = [confounds.check_category(task, detail) for detail in details]
        if borders is not None:
            checked[name].append(confounds.check_border(task, borders))
    return checked


def _quick_scorer(
    store: FeatureStore,
    dataset: Dataset,
    teaching: Sequence[Example],
    features: Floats,
    progress: Progress,
) -> Callable[[Labelled], Floats]:
    """Make a function that scores a task's objects out of fold, with the quick recipe's head."""
    if not dataset.traits.few_shot:
        return lambda task: confounds.logistic_scores(features[task.rows], task.labels, task.groups)
    regions = [example.region for example in teaching]
    parts = {spec: store.of(regions, progress, spec).vectors for spec in QUICK.weights}
    blocks = [(each.shape[1], QUICK.weights[spec]) for spec, each in parts.items()]
    vectors = np.hstack(list(parts.values()))

    def scores(task: Labelled) -> Floats:
        def score(taught: Ints, rows: Ints) -> Floats:
            inputs, labels = vectors[task.rows[taught]], task.labels[taught]
            head = fit_prototypes(inputs, labels, len(task.names), blocks)
            return head.predict(vectors[task.rows[rows]]).scores

        return out_of_fold(task.labels, task.groups, score)

    return scores


def _doubts(dataset: Dataset, doubts: Sequence[tuple[Labelled, Ints]]) -> list[Concern]:
    """Sum up each task's doubtful rows."""
    images = np.concatenate([task.image_ids[rows] for task, rows in doubts])
    if not len(images):
        return []
    shares = [
        np.bincount(task.labels[rows], minlength=len(task.names)) / np.bincount(task.labels)
        for task, rows in doubts
    ]
    many = np.concatenate(shares).mean() > USUAL_DISAGREEMENT
    advice = "Look at them in this order, and correct those that are wrong."
    if dataset.has_findings:
        advice = "Train, and see each finding's doubtful labels on the Review page."
    return [
        Concern.about(
            images,
            kind="label_doubt",
            severity=Severity.NOTE if many else Severity.WARNING,
            message=(
                f"A model that had not seen them disagrees with {len(images):,} of "
                f"{counted(sum(len(task.rows) for task, _ in doubts), 'label')}."
            ),
            advice=advice + (" With so many, most will be the model's mistakes." if many else ""),
        )
    ]


def _map(examples: Sequence[Example], features: Floats) -> list[tuple[int, float, float]]:
    """t-SNE, as in the Twin paper. Of a large dataset it draws a random sample."""
    if len(examples) < FEWEST_ON_MAP:
        return []
    rows = np.sort(np.random.default_rng(0).permutation(len(examples))[:MOST_ON_MAP])
    reduced = PCA(min(50, len(rows)), random_state=0).fit_transform(features[rows].astype(float))
    tsne = TSNE(
        perplexity=min(30, (len(rows) - 1) / 3), max_iter=500, init="random", random_state=0
    )
    places = tsne.fit_transform(reduced).astype(float).round(2)
    return [(examples[row].object_id, x, y) for row, (x, y) in zip(rows, places, strict=True)]
