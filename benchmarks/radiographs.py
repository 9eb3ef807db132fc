"""`python -m benchmarks.radiographs DATA WORKSPACE [PART...]`: the recipes on chest films."""

import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.command import wardlens
from db.workspace import Workspace
from engine.training.records import learning_curves
from engine.training.settings import TREATMENTS

EPOCHS = 2  # for each base network. The paper allows 100
ONE_SPLIT = ("--set", "split=holdout", "--set", "repeats=1")


def imported(workspace: Path, chest: Path, name: str) -> str:
    wardlens(workspace, "import", name, chest / f"{name}.csv", "--kind", "radiograph")
    return name


def import_rows(workspace: Path, chest: Path, name: str, rows: pd.DataFrame, *more: str) -> None:
    with TemporaryDirectory() as folder:
        for file in rows.file:
            (Path(folder) / file).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(chest / file, Path(folder) / file)
        rows.to_csv(sheet := Path(folder) / "films.csv", index=False)
        wardlens(workspace, "import", name, sheet, "--kind", "radiograph", *more)


def trained(workspace: Path, name: str, positive: str, *options: object) -> tuple[Any, float]:
    run, seconds = wardlens(workspace, "train", name, "--positive", positive, *options)
    return wardlens(workspace, "report", run["run"])[0], seconds


def with_interval(estimate: dict[str, float | None]) -> str:
    value, low, high = (f"{each:.3f}" if each is not None else "-" for each in estimate.values())
    return f"{value} ({low} to {high})"


def show(title: str, report: Any, seconds: float) -> None:
    split = report["splits"][report["headline"]]
    (focus,) = split["against_the_rest"].values()
    print(f"{title}: run {report['run']}, {seconds:.0f} s. {split['summary']['headline']}")
    for method, own in focus["methods"].items():
        metrics = [f"{n} {with_interval(own['estimates'][n])}" for n in ("f1", "auprc", "auroc")]
        print(f"  {method}: {', '.join(metrics)}, within {with_interval(own['within_source'])}")
    for method, gain in focus["twin_less"].items():
        changes = [f"{name} {with_interval(gain[name]['change'])}" for name in ("f1", "auprc")]
        print(f"  twin less {method}: {', '.join(changes)}, clear: {gain['f1']['beyond_noise']}")
    verdicts = {
        name: split["verdicts"][name] for name in ("confident", "confidently_wrong", "unknown")
    }
    print(
        f"  {verdicts}, {focus['confidently_missed']} confidently missed, {report['findings']}",
        flush=True,
    )


def folds(workspace: Path, chest: Path) -> None:
    for name, positive in (("covid", "covid"), ("nih", "clear")):
        for recipe in ("quick", "thorough"):
            options = (imported(workspace, chest, name), positive, "--recipe", recipe)
            show(f"{name}, {recipe}, five folds", *trained(workspace, *options))


def one_split(workspace: Path, chest: Path) -> None:
    covid = (workspace, imported(workspace, chest, "covid"), "covid", *ONE_SPLIT)
    for recipe in ("quick", "thorough"):
        show(recipe, *trained(*covid, "--recipe", recipe))
    for treatment in TREATMENTS:
        settings = ("--set", f"treatment={treatment}", "--set", f"epochs={EPOCHS}")
        report, seconds = trained(*covid, "--recipe", "paper", *settings)
        show(f"ResNet-18, {treatment}", report, seconds)
        for curve in learning_curves(Workspace(workspace), report["run"]):
            best = np.argmin(curve.held_out_loss) + 1
            print(
                f"  {curve.method}: {np.median(curve.seconds):.3f} s an epoch, least loss at {best}"
            )


def ablation(workspace: Path, chest: Path) -> None:
    options = (imported(workspace, chest, "covid"), "covid", "--recipe", "ablation")
    show("covid, ablation", *trained(workspace, *options))


def children(workspace: Path, chest: Path) -> None:
    """The paper's demonstration: negatives from one easy source teach a model nothing."""
    films, covid = (pd.read_csv(chest / f"{name}.csv") for name in ("covid-vs-children", "covid"))
    patients = films[films.label == "covid"].patient.drop_duplicates()
    held_out = films.patient.isin(patients.sample(frac=0.2, random_state=0))
    (other,) = set(films.label) - {"covid"}
    tests = pd.concat([films[held_out], covid[covid.label != "covid"].assign(label=other)])
    import_rows(workspace, chest, "children", films[~held_out])
    import_rows(workspace, chest, "children", tests, "--test")
    report, _ = trained(workspace, "children", "covid")
    for name, split in report["splits"].items():
        specificity = with_interval(split["against_the_rest"]["covid"]["estimates"]["specificity"])
        print(f"children, {name}: specificity {specificity}. {split['summary']['headline']}")


def audits(workspace: Path, chest: Path) -> None:
    covid, rng = pd.read_csv(chest / "covid.csv"), np.random.default_rng(0)
    import_rows(workspace, chest, "shuffled", covid.assign(source=rng.permutation(covid.source)))
    names = [imported(workspace, chest, name) for name in ("covid", "covid-vs-children", "nih")]
    for name in [*names, "shuffled"]:
        check, seconds = wardlens(workspace, "audit", name)
        kinds = {finding["kind"]: finding["severity"] for finding in check["findings"]}
        print(f"{name}, {seconds:.0f} s: {kinds}")
        for each in check["measurements"]:
            metrics = [with_interval(each[key]) for key in ("tells_label", "told_by_images")]
            print(f"  {each['of']}: tells the label {metrics[0]}, told by the images {metrics[1]}")


def copies(workspace: Path, chest: Path) -> None:
    """Among all the films, and among all the dental photos."""
    known = {
        frozenset(Path(name).name for name in pair)
        for pair in pd.read_csv(chest / "near-duplicates.csv").to_numpy()
    }
    for kind, folder in (("radiograph", chest), ("equipment", chest.parent / "dental")):
        wardlens(
            workspace,
            "import",
            kind,
            folder / "images",
            "--kind",
            kind,
            "--no-folder-classes",
            "--no-suggest-masks",
        )
        findings = wardlens(workspace, "audit", kind)[0]["findings"]
        sets = [
            {Path(name).name for name in f["files"]} for f in findings if f["kind"] == "duplicate"
        ]
        found = sum(any(pair <= each for each in sets) for pair in known)
        print(
            f"{kind}: {found} listed pairs, and beyond the list "
            f"{[s for s in sets if s not in known]}"
        )


def shuffled_labels(workspace: Path, chest: Path) -> None:
    covid, rng = pd.read_csv(chest / "covid.csv"), np.random.default_rng(0)
    labels = covid.groupby("patient").label.first()
    dealt = covid.patient.map(pd.Series(rng.permutation(labels), labels.index))
    import_rows(workspace, chest, "noise", covid.assign(label=dealt))
    show("labels shuffled between patients", *trained(workspace, "noise", "covid"))


PARTS = (folds, one_split, ablation, children, audits, copies, shuffled_labels)

if __name__ == "__main__":
    data, folder, *wanted = sys.argv[1:]
    for part in PARTS:
        if part.__name__ in wanted or not wanted:
            part(Path(folder), Path(data) / "chest")
