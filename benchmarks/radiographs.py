"""`python -m benchmarks.radiographs DATA`: the quick recipe on chest films."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from benchmarks.command import wardlens

SEEDS = range(5)


def radiographs(workspace: Path, sheet: Path) -> None:
    wardlens(workspace, "import", "covid", sheet, "--kind", "radiograph")
    for seed in SEEDS:
        run, seconds = wardlens(workspace, "train", "covid", "--positive", "covid", "--seed", seed)
        file = workspace / "predictions.csv"
        report = wardlens(workspace, "report", run["run"], "--predictions", file)[0]
        split = report["splits"]["out_of_fold"]
        own, source = (scores["classes"]["covid"] for scores in (split, split["source_alone"]))
        folds = pd.read_csv(file).merge(pd.read_csv(sheet), on="file").groupby("patient").fold
        print(
            f"COVID, seed {seed}: found {own['found']} of {own['count']}, {own['false_alarms']} "
            f"false alarms, F1 {own['f1']:.3f}, AUROC {own['auroc']:.3f}, source alone F1 "
            f"{source['f1']:.3f}; {(folds.nunique() > 1).sum()} of {folds.ngroups} patients in two "
            f"folds; {run['features_extracted']} extracted, {seconds:.0f} s"
        )


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        radiographs(Path(folder), Path(sys.argv[1]) / "chest" / "covid.csv")
