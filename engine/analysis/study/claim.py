"""Which items of CLAIM a report covers, and what its author must add.

The numbers are those of the Checklist for Artificial Intelligence in Medical Imaging, 2024 update
(Tejani and others, doi:10.1148/ryai.240300). The words are ours.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from db.words import Origin, Split
from engine.analysis.results.details import details_of
from engine.analysis.results.metrics import RunMetrics
from engine.analysis.results.sections import Section
from engine.analysis.study.agreement import agreements
from engine.analysis.study.cohort import COHORT
from engine.analysis.study.flow import FLOW
from engine.analysis.study.truth import TRUTH, origins_of
from engine.datasets.curation.snapshots import RECORDED
from engine.datasets.readings.rounds import RoundState

RESULTS = "The results"
MAKER = "Ask the model's maker"


class ClaimItem(NamedTuple):
    topic: str
    where: str = ""  # in the report
    to_add: str = ""

    @property
    def status(self) -> str:
        return "yours" if not self.where else "partly" if self.to_add else "covered"


def _yours(topic: str, to_add: str = "All of it") -> ClaimItem:
    return ClaimItem(topic, to_add=to_add)


# As a trained run with imported labels and no test films has them.
ITEMS = {
    1: _yours("A title that says which kind of AI was studied"),
    2: _yours("An abstract, from design to conclusion"),
    3: _yours("Why it matters, and what the model is meant for"),
    4: _yours("The question, and what you expected"),
    5: _yours("Whether films were gathered before or after the study was planned"),
    6: _yours("The kind of study, such as a pilot or a comparison"),
    7: ClaimItem("Where the films came from", COHORT, "The sites, and how like your patients"),
    8: ClaimItem("Who could take part, and who not", FLOW, "The criteria, dates and setting"),
    9: ClaimItem("How images were prepared", "Method", "The steps in the manual's Methods page"),
    10: ClaimItem("Any choice of a part of the data", FLOW, "Any choice made before the import"),
    11: _yours("How identities were removed", "Your own steps, and the manual's Privacy page"),
    12: ClaimItem("What was done about gaps in the data", FLOW, "How they could bias the result"),
    13: _yours("How the films were taken", "Devices and their settings"),
    14: _yours("How the truth was decided"),
    15: _yours("Why that truth is good enough"),
    16: ClaimItem("Who gave the labels", TRUTH, "Their training and experience"),
    17: ClaimItem("How the tested films were labelled", TRUTH, "The instructions that were given"),
    18: _yours("How far readers agree, with each other and themselves"),
    19: ClaimItem("How films were divided", "Method, and Data"),
    20: ClaimItem("That no patient is on both sides", "Method", "That every film had a patient id"),
    21: _yours("How the number of films was chosen", "The figure from Read, under New reading"),
    22: ClaimItem("What the model is", "Method", "A citation of its network"),
    23: ClaimItem("The software, with versions", "Versions"),
    24: ClaimItem("The weights that it started from", "Method", "A citation of their source"),
    25: ClaimItem("How it was trained", "Method", "The steps in the manual's Methods page"),
    26: ClaimItem("How the reported model was picked", "Method", "How many runs you tried"),
    27: ClaimItem("Whether several models were combined", "Method"),
    28: ClaimItem("Which figures judge it", RESULTS, "Why these suit the clinical question"),
    29: ClaimItem("How uncertainty was worked out", "Method"),
    30: ClaimItem("Whether the result is steady", "By source, and each fold", "Other seeds"),
    31: _yours("Any attempt to show what the model looks at", "Heat maps, if you used them"),
    32: ClaimItem("A test on data from the same places", RESULTS),
    33: _yours("A test on data from elsewhere", "Such a test, or why there was none"),
    34: _yours("The trial's registration, if it is one"),
    35: ClaimItem("How many were kept, and how many left out", FLOW),
    36: ClaimItem("Who the patients were", COHORT, "Age, sex and clinical details"),
    37: ClaimItem("The figures, with intervals", RESULTS),
    38: ClaimItem("Sensitivity, specificity and their like", RESULTS),
    39: ClaimItem("A look at the mistakes", RESULTS, "What Review showed them to have in common"),
    40: ClaimItem("What limits the study", "Limits, and The dataset check", "Those of your design"),
    41: _yours("What it means for practice"),
    42: _yours("Where the full protocol is"),
    43: _yours("Whether software, model and data can be had"),
    44: _yours("Who paid for it, and their part in it"),
}
# For each, where the report then has it and what is left to add.
IF_OUTSIDE = dict.fromkeys((9, 19, 22, 24, 25, 26, 27, 31, 32), ("", MAKER)) | {
    20: ("", f"{MAKER} whether it learned from any of these patients"),
    23: ("Versions", "The model's name and version"),
    30: ("By source", "Other thresholds, and other devices"),
    33: (RESULTS, "That its maker had no films from these sources"),
}
IF_TEST_FILMS = {33: (RESULTS, "That the test films are from elsewhere")}
IF_READ = {14: (TRUTH, "The definitions that the readers used")}
IF_KAPPA = {18: (TRUTH, "Agreement of each reader with themselves, if measured")}
IF_KEPT_COLUMNS = {36: (COHORT, "Whichever of age, sex and clinical details it lacks")}


def claim_items(metrics: RunMetrics, readings: Sequence[RoundState]) -> dict[int, ClaimItem]:
    cases = [
        (IF_TEST_FILMS, metrics.evaluations[0].split is Split.EXTERNAL),
        (IF_OUTSIDE, metrics.run.is_outside),
        (IF_READ, origins_of(metrics).keys() & {Origin.AGREED, Origin.ADJUDICATED}),
        (IF_KAPPA, any(a.kappa.value is not None for s in readings for a in agreements(s))),
        (IF_KEPT_COLUMNS, set(details_of(metrics.examples)) - set(RECORDED)),
    ]
    return ITEMS | {
        number: ClaimItem(ITEMS[number].topic, *instead)
        for changes, applies in cases
        if applies
        for number, instead in changes.items()
    }


def claim_section(items: dict[int, ClaimItem]) -> Section:
    counts = Counter(item.status for item in items.values())
    said = (
        f"Of the {len(items)} items of CLAIM, this report covers {counts['covered']}, and "
        f"{counts['partly']} more in part. The other {counts['yours']} are yours to write. The "
        "numbers are those of the 2024 update (doi:10.1148/ryai.240300), and the words are ours: "
        "fill in the journal's own form."
    )
    rows = [
        {"Item": f"{number}. {item.topic}", "In this report": item.where, "You add": item.to_add}
        for number, item in items.items()
    ]
    return Section("The CLAIM checklist", [said], rows, opens_part=True)
