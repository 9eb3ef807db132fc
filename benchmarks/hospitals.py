"""`python -m benchmarks.hospitals DATA WORKSPACE [PART...]`: film models at another hospital."""

import sys
from dataclasses import replace
from pathlib import Path
from statistics import mean
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from benchmarks.command import wardlens
from benchmarks.radiographs import import_rows, trained, with_interval
from db.workspace import Workspace
from engine.basics.progress import silent
from engine.datasets.curation.datasets import find_dataset
from engine.datasets.curation.snapshots import current_examples
from engine.inference.recognition.new_images import decode
from engine.ml.arrays import Floats, Ints
from engine.ml.heads.components import fit_components
from engine.ml.heads.logistic import fit_logistic
from engine.ml.heads.novelty import FEWEST_IN_A_GROUP, are_unlike, fit_novelty, shared_departure
from engine.ml.masks.crops import film_views
from engine.ml.masks.film_specs import ZONES
from engine.training.features import FeatureStore
from engine.training.settings import FrozenFilmSettings

ILL = "tuberculosis"
FIGURES = ("auroc", "sensitivity", "specificity", "balanced_accuracy")
DRAWS = 200


def written(estimates: dict[str, Any]) -> str:
    return ", ".join(f"{name} {with_interval(estimates[name])}" for name in FIGURES)


def held_out(workspace: Path, data: Path) -> None:
    wardlens(workspace, "import", "tb", data / "tb" / "labels.csv", "--kind", "radiograph")
    report, seconds = trained(workspace, "tb", ILL)
    split, sources = report["splits"]["out_of_fold"], report["sources_held_out"]
    print(f"tb, {seconds:.0f} s: {written(split['against_the_rest'][ILL]['estimates'])}")
    print(f"  said first: {split['summary']['warnings']}")
    for name, each in sources.items():
        print(f"  {name}, pooled: {written(each['pooled'])}")
        print(f"  {name}, held out: {written(each['held_out'])}")
        print(f"    confidently missed {each['confidently_missed']} of {each['positives']}")
    auroc = mean(each["held_out"]["auroc"]["value"] for each in sources.values())
    print(f"  mean AUROC held out {auroc:.3f}", flush=True)


def adapting(workspace: Path, data: Path) -> None:
    films = pd.read_csv(data / "tb" / "labels.csv")
    for source in sorted(set(films.source)):
        name, here = f"to {source}", films.source == source
        import_rows(workspace, data / "tb", name, films[~here])
        import_rows(workspace, data / "tb", name, films[here], "--test")
        first, _ = trained(workspace, name, ILL)
        adapted, seconds = wardlens(workspace, "adapt", first["run"], source)
        second, _ = wardlens(workspace, "report", adapted["run"])
        print(f"{name}, on {len(adapted['chosen'])} films in {seconds:.0f} s. {first['notes']}")
        for title, report in (("before", first), ("after", second)):
            split = report["splits"]["external"]
            estimates = split["against_the_rest"][ILL]["estimates"]
            print(f"  {title}, on {split['images']} films: {written(estimates)}", flush=True)


def groups(workspace: Path, data: Path) -> None:
    """How often a few films are called unlike the teaching ones: from home, and from elsewhere."""
    looks, patients, rng = {}, {}, np.random.default_rng(0)
    for name, sheet in (("tb", "tb/labels.csv"), ("covid", "chest/covid.csv")):
        wardlens(workspace, "import", name, data / sheet, "--kind", "radiograph")
        store = FeatureStore(Workspace(workspace))
        with store.workspace.db.read() as session:
            examples, _ = current_examples(session, find_dataset(store.workspace, name).id)
        for source in {example.source for example in examples} - {"cohen"}:  # of many hospitals
            own = [example for example in examples if example.source == source]
            looks[source] = store.of([example.region for example in own], silent).vectors
            patients[source] = np.array([example.group_id for example in own])
    for home, own_looks in looks.items():
        teaches = patients[home] % 3 > 0
        novelty = fit_novelty(own_looks[teaches])
        for source, new in (looks | {home: own_looks[~teaches]}).items():
            departures = novelty.departures(new)
            shares = [
                mean(are_unlike(rng.permutation(departures)[:size]) for _ in range(DRAWS))
                for size in (FEWEST_IN_A_GROUP, 30)
            ]
            print(
                f"taught at {home}, shown {source}: cosine {shared_departure(departures):.2f}; "
                f"unlike in {shares[0]:.0%} of groups of 8, and {shares[1]:.0%} of 30"
            )


def precision(workspace: Path, data: Path) -> None:
    """The zones in int8 against float32, and against int8 that rounds otherwise.

    Another processor adds in another order, which tips some roundings. So does one pixel's change.
    """
    store, films = FeatureStore(Workspace(workspace)), pd.read_csv(data / "tb" / "labels.csv")
    pixels = [film_views(decode((data / "tb" / f).read_bytes()), 224)[0] for f in films.file]
    nudged = np.array(pixels)
    nudged[:, 100, 100] ^= 1
    embed, in_float = store.backbone.embed, replace(ZONES.readout, int8=False)
    ours, ill = embed(pixels, ZONES.readout), (films.label == ILL).to_numpy().astype(int)
    exact, tipped = embed(pixels, in_float), embed(list(nudged), ZONES.readout)
    print(f"int8's error: {np.sqrt(((ours - exact) ** 2).mean() / exact.var(0).mean()):.2f} sd")

    def scores(taught: Floats, judged: Floats, folds: Ints) -> Floats:
        found, penalty = np.zeros(len(ill)), FrozenFilmSettings().penalty
        for held in (folds == fold for fold in np.unique(folds)):
            parts = fit_components(taught[~held], store.network.width)
            head = fit_logistic(
                parts.of(taught[~held]), ill[~held], 2, penalty=penalty, balanced=True
            )
            found[held] = head.scores(parts.of(judged[held]))[:, 1]
        return found

    folds, sources = np.arange(len(ill)) % 5, pd.factorize(films.source)[0]
    for title, features in (("float32", exact), ("int8", ours)):
        pooled, apart = (scores(features, features, each) for each in (folds, sources))
        each = [roc_auc_score(ill[sources == s], apart[sources == s]) for s in np.unique(sources)]
        print(f"{title}: AUROC {roc_auc_score(ill, pooled):.3f}, held out {np.round(each, 3)}")
    here, there = scores(ours, ours, folds), scores(ours, tipped, folds)
    print(
        f"Rounded otherwise: scores move by {np.abs(here - there).mean():.3f} on average and "
        f"{np.abs(here - there).max():.3f} at most, and {((here > 0.5) != (there > 0.5)).sum()} "
        f"of {len(ill)} answers change"
    )


PARTS = (held_out, adapting, groups, precision)

if __name__ == "__main__":
    folder_of_data, folder, *wanted = sys.argv[1:]
    for part in PARTS:
        if part.__name__ in wanted or not wanted:
            part(Path(folder), Path(folder_of_data))
