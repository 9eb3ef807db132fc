"""`python -m benchmarks.findings DATA WORKSPACE`: one run of all the NIH films' findings."""

import sys
from pathlib import Path
from statistics import fmean

import pandas as pd
from sklearn.metrics import roc_auc_score

from benchmarks.again import train
from benchmarks.command import wardlens
from benchmarks.radiographs import with_interval
from db.workspace import Workspace
from engine.datasets.curation.datasets import find_dataset
from engine.operations.jobs.supervisor import supervised_worker

COMMONEST = 6


def main(data: Path, workspace: Path) -> None:
    sheet = data / "findings/labels.csv"
    imported, seconds = wardlens(workspace, "import", "nih-findings", sheet, "--kind", "radiograph")
    films = imported["classes"]
    print(f"{len(films)} findings, {films['Pneumothorax']} films of Pneumothorax, {seconds:.0f} s")

    run, seconds = wardlens(workspace, "train", "nih-findings")
    print(
        f"Trained in {seconds:.0f} s, with features of {run['features_extracted']} films to extract"
    )
    file = workspace / "predictions.csv"
    report, _ = wardlens(workspace, "report", run["run"], "--predictions", file)
    predictions, aurocs = pd.read_csv(file), {}
    for each in report["each_finding"]:
        name = each["finding"]
        rows = predictions[predictions.about == name]
        aurocs[name] = roc_auc_score(rows.label == name, rows[f"score_{name}"])
        print(
            f"  {name}: {each['present']} films of {each['patients']} patients, AUROC "
            f"{with_interval(each['estimates']['auroc'])}, by scikit-learn {aurocs[name]:.3f}"
        )
    for name, why in report["not_trained"].items():
        print(f"  {name}: {why}")
    commonest = sorted(aurocs, key=lambda name: -films[name])[:COMMONEST]
    print(f"Mean of {', '.join(commonest)}: {fmean(aurocs[name] for name in commonest):.3f}")

    with supervised_worker(opened := Workspace(workspace)):
        _, shown, whole = train(opened, find_dataset(opened, "nih-findings"), None)
    print(f"Again: results after {shown:.0f} s, and the other methods after {whole:.0f} s")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
