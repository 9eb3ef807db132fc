"""How large a study must be, to be asked before any film is read."""

from dataclasses import dataclass
from math import ceil

from db.errors import UserError
from engine.basics.wording import counted
from engine.ml.evaluation.sample_size import MOST_PATIENTS, patients_needed

USUAL_SENSITIVITY, USUAL_MARGIN = 0.9, 0.05


@dataclass(frozen=True)
class SampleSize:
    positives: int  # patients
    patients: int | None  # in all, if the prevalence is known
    sentence: str


def sample_size(sensitivity: float, margin: float, prevalence: float | None = None) -> SampleSize:
    """Count the positive patients that give a sensitivity's 95% interval to within a margin."""
    given = {"sensitivity": sensitivity, "margin": margin, "prevalence": prevalence}
    for name, share in given.items():
        if share is not None and not 0 < share < 1:
            raise UserError(f"The {name} must be above 0 and below 1, such as 0.9 for 90%.")
    if (positives := patients_needed(sensitivity, margin)) is None:
        raise UserError(f"That takes more than {MOST_PATIENTS:,} patients: allow a wider margin.")
    said = (
        f"If the sensitivity is near {100 * sensitivity:g}%, a 95% interval that is "
        f"{200 * margin:g} points wide takes {counted(positives, 'positive patient')}."
    )
    if prevalence is None:
        return SampleSize(positives, None, said)
    patients = ceil(round(positives / prevalence, 6))
    where = f"Where {100 * prevalence:g} in 100 are positive, that is about {patients:,} to read."
    return SampleSize(positives, patients, f"{said} {where}")
