"""Finding a patient's images by the real id, of which only a keyed hash is stored."""

from collections import Counter
from dataclasses import dataclass

from sqlalchemy import ColumnElement, exists, or_, select
from sqlalchemy.orm import Session, aliased

from db.tables import Dataset, Image
from db.workspace import Workspace
from engine.basics.wording import counted, listed, tidy

EXPORTED_LENGTH = 16


@dataclass(frozen=True)
class Patient:
    code: str
    image_ids: list[int]  # in every dataset, and in its bin
    datasets: dict[int, tuple[str, int]]  # each one's name, and how many of the images it has

    @property
    def description(self) -> str:
        parts = [f'{counted(n, "image")} in "{name}"' for name, n in self.datasets.values()]
        return listed(parts or ["no image"])


def exported_code(code: str | None) -> str | None:
    """Shorten a patient's code to the pseudonym that files are written with."""
    return code and f"p{code[:EXPORTED_LENGTH]}"


def is_of_patient(code: str) -> ColumnElement[bool]:
    """Match images by the id in a sheet or in the tags, and those that a sheet puts with them."""
    named = aliased(Image)
    has_code = or_(named.patient == code, named.tagged_patient == code)
    return Image.patient.in_(select(named.patient).where(has_code))


def patient_code(workspace: Workspace, typed: str) -> str:
    """Find the code of the patient with this id, or else with this accession number."""
    code = workspace.pseudonym(tidy(typed))
    with workspace.db.read() as session:
        if session.scalar(select(exists().where(is_of_patient(code)))):
            return code
        return session.scalar(select(Image.patient).where(Image.accession == code).limit(1)) or code


def find_patient(workspace: Workspace, code: str) -> Patient:
    with workspace.db.read() as session:
        return read_patient(session, code)


def read_patient(session: Session, code: str) -> Patient:
    query = select(Image.id, Image.dataset_id, Dataset.name).join(Dataset)
    images = session.execute(query.where(is_of_patient(code)).order_by(Image.id)).all()
    counts = Counter((image.dataset_id, image.name) for image in images)
    datasets = {key: (name, count) for (key, name), count in counts.items()}
    return Patient(code, [image.id for image in images], datasets)
