"""Adapt to this hospital: choose local films to read, and refit a model once they are read."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from db.errors import UserError
from db.words import Role
from db.workspace import Workspace
from engine.analysis.results.objects import load_objects
from engine.basics.batches import in_batches
from engine.basics.progress import Progress, silent
from engine.basics.wording import counted, listed, tidy
from engine.datasets.curation.catalogue import catalogue_of
from engine.datasets.curation.history import Done
from engine.datasets.curation.local_films import LocalFilms, keep_choice, local_films
from engine.datasets.curation.near_copies import find_near_copies
from engine.datasets.pictures.regions import Region
from engine.inference.recognition.recogniser import with_present_names
from engine.ml.arrays import Floats
from engine.ml.heads.adapting import spread_over_scores
from engine.ml.heads.logistic import LogisticHead
from engine.training.features import OBJECTS_A_SAVE, FeatureStore, network_of
from engine.training.launch import start_run
from engine.training.model_files import read_model
from engine.training.readiness import FEWEST_PATIENTS, check_readiness
from engine.training.recipes import ADAPTED, RunRequest
from engine.training.records import RunInfo, each_finding, get_run, request_of, require_model
from engine.training.settings import AdaptedSettings, FrozenFilmSettings

FILMS = 30  # to choose, unless told otherwise
FEWEST_TO_TEST = 10  # patients who are never chosen
MOST_LOOKED_AT = 300  # patients to choose among, drawn at random
Scorer = Callable[[Sequence[Region]], Floats]


@dataclass(frozen=True)
class Adaptation:
    """How far the adapting of a model to one source has come."""

    first: RunInfo  # the model that is adapted
    source: str
    local: LocalFilms
    problems: list[str]  # with the films that have been read

    @property
    def is_ready(self) -> bool:
        return bool(self.local.chosen) and not self.local.to_read and not self.problems

    def has_made(self, run: RunInfo) -> bool:
        """Tell whether a run is this model, adapted to this source."""
        made_from = run.settings.get("from_run"), run.settings.get("source")
        return run.provenance is None and made_from == (self.first.id, self.source)

    @property
    def sentence(self) -> str:
        chosen, others, to_read = self.local.chosen, self.local.others, self.local.to_read
        if not chosen:
            return f'"{self.source}" has films of {counted(len(others), "patient")}.'
        said = f"{counted(len(chosen), 'patient')} will teach, and the other {len(others):,} test."
        if to_read:
            return f"{said} Still to read: {counted(len(to_read), 'film')}."
        return f"{said} {sum(each.is_read for each in others):,} of those have been read."


def can_adapt(run: RunInfo) -> bool:
    return isinstance(run.checked_settings, FrozenFilmSettings)


def first_model(workspace: Workspace, run: RunInfo) -> RunInfo:
    """Find the model to adapt. For an adapted one, that is the one that it was made from."""
    require_model(run)
    if not can_adapt(run):
        raise UserError(
            "Only a model of radiographs, and none of the paper recipe, can be adapted."
        )
    settings = run.checked_settings
    if isinstance(settings, AdaptedSettings) and run.provenance is None:
        return first_model(workspace, get_run(workspace, settings.from_run))
    return run


def new_sources(workspace: Workspace, run: RunInfo) -> dict[str, int]:
    """Count the films of each source that a model has not learned from."""
    catalogue = catalogue_of(workspace, run.dataset.id)
    taught = np.zeros(len(catalogue.rows.image_id), bool)
    for part in each_finding(workspace, run):
        objects = load_objects(workspace, part).columns
        taught |= np.isin(catalogue.rows.image_id, objects.image_id[~objects.is_test])
    known, counts = catalogue.count_sources(taught), catalogue.count_sources()
    return {source: counts[source] for source in sorted(counts) if source not in known}


def adaptation_of(workspace: Workspace, run: RunInfo, source: str) -> Adaptation:
    first = first_model(workspace, run)
    sources = new_sources(workspace, first)
    source = next((s for s in sources if s.casefold() == tidy(source).casefold()), source)
    if source not in sources:
        there = f"take {listed(list(sources), 20)}, or " if sources else ""
        raise UserError(
            f'"{source}" is no source that is new to run {first.id}: {there}import the '
            "hospital's films into this dataset, with its name as their source."
        )
    local = local_films(workspace, first.dataset.id, source)
    problems = []
    if local.chosen and not local.to_read:
        problems = check_readiness(
            workspace, first.dataset, _request(workspace, first, source)
        ).problems
    return Adaptation(first, source, local, problems)


def choose_films(
    workspace: Workspace,
    now: Adaptation,
    count: int,
    score: Scorer,
    user_id: int,
    progress: Progress,
) -> Done:
    """Choose `count` further patients by the model's scores, and never by their labels."""
    dataset_id = now.first.dataset.id
    find_near_copies(workspace, dataset_id)
    local = local_films(workspace, dataset_id, now.source)
    if len(local.chosen) != len(now.local.chosen):
        raise UserError("Films have been chosen meanwhile: look again.")
    if not 1 <= count <= MOST_LOOKED_AT:
        raise UserError(f"Choose from 1 to {MOST_LOOKED_AT} films at a time.")
    if len(local.others) < count + FEWEST_TO_TEST:
        raise UserError(
            f"Choosing {counted(count, 'film')} takes {count + FEWEST_TO_TEST} patients, so that "
            f'{FEWEST_TO_TEST} are left to test on, and "{now.source}" has {len(local.others):,} '
            "to choose from: import more films, or choose fewer."
        )
    regions, found = [each.region for each in local.others[:MOST_LOOKED_AT]], []
    for done, some in enumerate(in_batches(regions, OBJECTS_A_SAVE)):
        progress("Looking at each film", done * OBJECTS_A_SAVE / len(regions))
        found.append(score(some))
    scores = np.vstack(found)
    rare = _rarest_class(workspace, now) if now.problems else None
    places = spread_over_scores(scores, count) if rare is None else np.argsort(-scores[:, rare])
    return keep_choice(workspace, dataset_id, local, set(places[:count].tolist()), user_id)


def start_adapting(workspace: Workspace, now: Adaptation, user_id: int) -> RunInfo:
    if not now.is_ready:
        raise UserError(" ".join([now.sentence, *now.problems]))
    request = _request(workspace, now.first, now.source)
    return start_run(workspace, now.first.dataset, request, user_id)


def scores_of(store: FeatureStore, run_id: int, regions: Sequence[Region]) -> Floats:
    """Score stored films, and keep their features for the refit."""
    from engine.training.methods.film_classifier import specs_of
    from engine.training.methods.film_features import averaged

    saved = read_model(store.workspace, run_id)
    store = store.using(network_of(saved.description["features"]))
    features = averaged(store, regions, specs_of(saved), silent)
    return LogisticHead(**saved.part("head")).scores(features.vectors)


def _request(workspace: Workspace, first: RunInfo, source: str) -> RunRequest:
    kept = {name: first.settings[name] for name in ("backbone", "error_rate", "sensitivity")}
    request = request_of(workspace, replace(first, chosen_classes=True))
    return replace(
        request, recipe=ADAPTED, settings=kept | {"from_run": first.id, "source": source}
    )


def _rarest_class(workspace: Workspace, now: Adaptation) -> int | None:
    """Find the class that the chosen films have too few of, as a place in the model's classes."""
    first = with_present_names(workspace, now.first)
    request = replace(_request(workspace, first, now.source), positive=first.positive_name)
    ready = check_readiness(workspace, first.dataset, request)
    names = {row.id: row.name for row in ready.classes}
    teaching = {(names[e.class_id], e.group_id) for e in ready.examples if e.role is Role.TEACH}
    counts = Counter(name for name, _ in teaching)
    rarest = min(first.classes, key=counts.__getitem__)
    return first.classes.index(rarest) if counts[rarest] < FEWEST_PATIENTS else None
